"""`earmark notes`: everything that the punched_* tools can do to pi.md, but for TODOs, which have `todo`."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from earmark.arguments import LIST_TYPES, LOG_TYPES, TITLED_TYPES, Logged, SessionUpdate
from earmark.errors import NotFound, Refused, StoreError
from earmark.kinds import NOTE_KINDS
from earmark.memory import Memory
from earmark.present.actions import delete_notes, question_before_deleting_notes
from earmark.present.notes import session_for_draft
from earmark_cli.console import add_yes_flag, confirm, positive_number, print_json, print_result, tell
from earmark_cli.subcommands import ID_HELP, STDIN_HELP, Actions, print_item, print_list, runs, text_of

_NO_SESSION = "No session has been logged yet."
_ADDING = """\
  decision TITLE [--body WHY] [--tradeoffs TEXT] [--alternative TEXT]... [--date DATE]
  gotcha TITLE [--body TEXT] [--date DATE]
  task TEXT, done WORDS            add a TODO; tick the first open one that holds the words
  note TEXT, question TEXT         add to the session log
  scope TEXT [--replace]
  goal, non_goal, tech, component ITEM... [--replace]
  manual TEXT                      add a paragraph to Manual notes"""


def configure_notes(parser: ArgumentParser) -> None:
    runs(parser, _status)
    actions = Actions(parser)
    actions.add("status", "show the path, language and counts (the default)", _status)
    actions.add("menu", "open the menu: status, sessions, TODOs and settings", _menu)
    actions.add("init", "create the file", _init)

    show = actions.add("show", "print the notes without the session log", _show)
    show.add_argument("--sections", type=positive_number, metavar="N", help="only the first N sections")
    show.add_argument("--log", action="store_true", help="the whole file, session log included")

    listing = actions.add("list", "list the entries with their ids", _list)
    listing.add_argument("--kind", choices=NOTE_KINDS, help="only this kind")

    adding = actions.add("add", "add a decision, gotcha, note, goal and so on", _add)
    adding.formatter_class, adding.epilog = RawDescriptionHelpFormatter, f"types:\n{_ADDING}"
    adding.add_argument("type", choices=(*LOG_TYPES, "manual"), metavar="TYPE", help="see below")
    adding.add_argument("text", nargs="+", metavar="TEXT", help=STDIN_HELP)
    adding.add_argument("--body", "--why", default="", metavar="TEXT", help="what follows the title")
    adding.add_argument("--tradeoffs", default="", metavar="TEXT", help="what the decision costs")
    adding.add_argument("--alternative", action="append", default=[], metavar="TEXT", help="one that lost")
    adding.add_argument("--date", help="YYYY-MM-DD; today by default")
    adding.add_argument("--replace", action="store_true", help="overwrite the scope or the list")

    edit = actions.add("edit", "give an entry a new text, in the form that `earmark show` prints", _edit)
    edit.add_argument("id", metavar="ID", help=ID_HELP)
    edit.add_argument("text", nargs="+", metavar="TEXT", help=STDIN_HELP)

    session = actions.add("session", "write a checkpoint into the session log", _session)
    session.add_argument("--title", default="", help="replaces the title")
    session.add_argument("--summary", default="", help="replaces the summary")
    for name in ("decision", "file", "question", "note"):
        session.add_argument(f"--{name}", action="append", default=[], metavar="TEXT", help=f"adds a {name}")
    session.add_argument("--end", action="store_true", help="also stamp the session's end")
    session.add_argument("--id", help="the agent's session id; by default, one that shell commands share")

    actions.add("sessions", "list the logged sessions, newest first", _sessions)
    actions.add("last", "print the last session as pi's draft would get it", _last)
    add_yes_flag(actions.add("forget", "delete the file and earmark's copies of it", _forget))


def _status(memory: Memory, arguments: Namespace) -> None:
    from earmark.present.notes_status import read_status

    status = read_status(memory.notes)
    if status.problem and memory.notes.enabled:
        raise StoreError(status.problem)
    print_result(arguments, status.text, status._asdict())
    if not status.exists and not status.problem:
        tell("The first note creates the file: `earmark notes add decision TITLE`, or `earmark notes init`.")


def _menu(memory: Memory, arguments: Namespace) -> None:
    from earmark_tui.picker import show_notes_menu

    if picked := show_notes_menu(memory)["paste"]:
        print_result(arguments, picked, {"markdown": picked})


def _init(memory: Memory, arguments: Namespace) -> None:
    memory.notes.create()
    print_result(arguments, str(memory.notes.path), {"path": str(memory.notes.path)})


def _show(memory: Memory, arguments: Namespace) -> None:
    recalled = memory.notes.markdown(arguments.sections, with_log=arguments.log)
    if recalled is None:
        raise NotFound(f"There are no notes in {memory.notes.path} yet. `earmark notes add` starts them.")
    print_result(arguments, recalled.markdown, recalled._asdict())
    if recalled.left_out:
        tell(f"Sections left out: {recalled.left_out}.")


def _list(memory: Memory, arguments: Namespace) -> int | None:
    memory.notes.required_path()
    items = [item for item in memory.notes.items() if arguments.kind in (None, item.kind)]
    return print_list(items, arguments, "There are no such notes yet.")


def _add(memory: Memory, arguments: Namespace) -> None:
    kind, text = arguments.type, text_of(arguments.text)
    title, body, items = "", text, None
    if kind in LIST_TYPES:
        body = arguments.body
        items = text.splitlines() if arguments.text == ["-"] else arguments.text
    elif arguments.body:
        title, body = text, arguments.body
    elif kind in TITLED_TYPES:
        title, _, body = text.strip().partition("\n")
    logged = Logged(
        kind,
        title=title,
        body=body,
        tradeoffs=arguments.tradeoffs,
        alternatives=arguments.alternative,
        items=items,
        replace=arguments.replace,
        date=arguments.date,
    )
    if unused := logged.unused_fields:
        raise Refused(
            f"A {kind} has no {' or '.join(unused)}. `earmark notes add --help` lists what each takes."
        )
    if kind == "manual":
        item = memory.notes.add("note", f"{title}\n{body}")
    else:
        item = memory.notes.record(logged, session_id=None)
    print_item(item, arguments)


def _edit(memory: Memory, arguments: Namespace) -> None:
    memory.notes.required_path()
    edited = memory.records.edit(memory.lookup.item(arguments.id, *NOTE_KINDS), text_of(arguments.text))
    print_item(edited, arguments)


def _session(memory: Memory, arguments: Namespace) -> None:
    update = SessionUpdate(
        title=arguments.title,
        summary=arguments.summary,
        decisions=arguments.decision,
        files=arguments.file,
        questions=arguments.question,
        notes=arguments.note,
    )
    print_item(memory.notes.log.update(arguments.id or None, update, end=arguments.end), arguments)


def _sessions(memory: Memory, arguments: Namespace) -> int | None:
    return print_list(memory.notes.log.earlier(None), arguments, _NO_SESSION)


def _last(memory: Memory, arguments: Namespace) -> None:
    sessions = memory.notes.log.earlier(None)
    if not sessions:
        raise NotFound(_NO_SESSION)
    print_result(arguments, session_for_draft(sessions[0]), sessions[0].to_json())


def _forget(memory: Memory, arguments: Namespace) -> None:
    confirm(" ".join(question_before_deleting_notes(memory)), yes=arguments.yes)
    tell(delete_notes(memory))
    if arguments.json:
        print_json({"path": str(memory.notes.path)})
