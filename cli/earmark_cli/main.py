"""The entry point: finds the command, runs it, and turns every failure into a message and an exit status.

A command has a line in `GROUPS` and a case in `_add_arguments`, which names the function that adds its
arguments. That function sets the default `run`, which takes the parsed arguments and returns an exit status,
or None for success. A command that reads its own arguments has a case in `_raw_runner`. Each case imports its
own module, so that only the one in use is loaded.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from earmark import __version__
from earmark.errors import Cancelled, NotFound, Refused, explain
from earmark.text.clean import encodable, printable

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

DONE = 0
NOTHING_FOUND = 1
FAILED = 2
CANCELLED = 130

# The commands with their summaries, as the help lists them.
GROUPS = {
    "Find and quote": {
        "pick": "open the picker (the default)",
        "search": "list the best matches",
        "show": "print one item",
        "quote": "print items as a quote",
        "save": "save a message, by default this directory's latest answer",
        "forget": "unsave, trash or hide an item",
        "restore": "bring back what was forgotten",
    },
    "Remember": {
        "remember": "store a fact or a lesson",
        "record": "edit, confirm, pin, tag, count or clear records",
        "notes": "read and write this directory's pi.md",
        "todo": "list and tick the TODOs of pi.md",
        "decision": "record and list decisions",
        "plan": "make and follow plans",
        "task": "add and finish the tasks of a plan",
        "progress": "record milestones with their evidence",
        "handoff": "read or write the summary for the next session",
        "link": "link items and follow the links",
        "events": "list the changes to this project's memory",
    },
    "Agents": {
        "install": "connect an agent",
        "uninstall": "disconnect an agent",
        "context": "print what a new session's model would be told",
        "trust": "let the model read memory files that came with a clone",
        "tool": "call a model tool",
        "mcp": "serve the tools over MCP on standard input and output",
        "edit": "act as an agent's editor and add a quote to its draft",
    },
    "Upkeep": {
        "status": "show what is stored, and where",
        "index": "read new conversations into the search index",
        "config": "show or change settings",
        "doctor": "check the stores and the installation, and repair them",
        "export": "write everything durable as JSON lines or Markdown",
        "import": "merge an export or a Keepwise database",
        "sync": "exchange this project's memory through a git remote",
        "completions": "print the completion script for a shell",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
# The arguments that may hold the name of a file, whose bytes need not be valid text.
_PATH_ARGUMENTS = ("file", "project", "remote", "value")


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        # A short command would spend a twelfth of its time looking for garbage, while importing and at exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except (KeyboardInterrupt, Cancelled):
        return CANCELLED
    except Exception as error:
        if os.environ.get("EARMARK_DEBUG"):
            raise
        print(f"earmark: {printable(explain(error))}", file=sys.stderr)
        return NOTHING_FOUND if isinstance(error, NotFound) else FAILED
    return status


def _run(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in ("-h", "--help", "help"):
        if len(arguments) > 1:
            return _run([*arguments[1:], "--help"])
        print(overview())
        return DONE
    if first in ("-V", "--version"):
        print(f"earmark {__version__}")
        return DONE
    if not first or first.startswith("-"):
        return _run(["pick", *arguments])
    if run := _raw_runner(first):
        return run(arguments[1:])
    if first not in COMMANDS:
        raise _unknown_command(first)
    parsed = _parse(build_parser(first), arguments[1:])
    _clean_words(parsed)
    return int(parsed.run(parsed) or DONE)


def _parse(parser: "ArgumentParser", arguments: list[str]) -> "Namespace":
    """A command whose default `takes_free_text` names a list of words also accepts `->` or `-v` in it."""
    parsed, extra = parser.parse_known_args(arguments)
    if not extra:
        return parsed
    free_text = getattr(parsed, "takes_free_text", None)
    # Something like `--scoep` is more likely a misspelt flag than a thing to look for; `--` makes it text.
    has_unknown_flag = any(word.startswith("--") and word[2:3].isalpha() for word in extra)
    if free_text is None or (has_unknown_flag and "--" not in arguments):
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    words = getattr(parsed, free_text) + [word for word in extra if word != "--"]
    setattr(parsed, free_text, sorted(words, key=arguments.index))
    return parsed


def _clean_words(parsed: "Namespace") -> None:
    """Replaces the bytes that are not valid text, except in the names of files."""
    for name, value in vars(parsed).items():
        if name in _PATH_ARGUMENTS:
            continue
        if isinstance(value, str):
            setattr(parsed, name, encodable(value))
        elif isinstance(value, list) and all(isinstance(word, str) for word in value):
            setattr(parsed, name, [encodable(word) for word in value])


def _unknown_command(name: str) -> Refused:
    from difflib import get_close_matches  # Slow to import.

    close = get_close_matches(name, COMMANDS, n=1)
    hint = f"Did you mean `earmark {close[0]}`?" if close else "To search, use `earmark search WORDS`."
    return Refused(f"There is no command {name!r}. {hint} `earmark --help` lists them all.")


def build_parser(name: str) -> "ArgumentParser":
    from argparse import ArgumentParser, HelpFormatter  # Slow to import, and `hook` and `mcp` do without.

    # Each added argument makes a formatter, which would import shutil just to learn the terminal's width.
    def fixed_width_formatter(prog: str) -> HelpFormatter:
        return HelpFormatter(prog, width=80)

    summary = COMMANDS[name]
    parser = ArgumentParser(
        prog=f"earmark {name}",
        description=f"{summary[:1].upper()}{summary[1:]}.",
        # Each abbreviation would become a flag that has to keep working.
        allow_abbrev=False,
        formatter_class=fixed_width_formatter,
    )
    _add_arguments(name, parser)
    if parser.formatter_class is fixed_width_formatter:
        parser.formatter_class = HelpFormatter
    return parser


def _add_arguments(name: str, parser: "ArgumentParser") -> None:
    match name:
        case "pick":
            from earmark_cli.commands.pick import configure_pick as configure
        case "search":
            from earmark_cli.commands.search import configure_search as configure
        case "show":
            from earmark_cli.commands.items import configure_show as configure
        case "quote":
            from earmark_cli.commands.items import configure_quote as configure
        case "save":
            from earmark_cli.commands.items import configure_save as configure
        case "forget":
            from earmark_cli.commands.items import configure_forget as configure
        case "restore":
            from earmark_cli.commands.items import configure_restore as configure
        case "remember":
            from earmark_cli.commands.remember import configure_remember as configure
        case "record":
            from earmark_cli.commands.remember import configure_record as configure
        case "notes":
            from earmark_cli.commands.notes import configure_notes as configure
        case "todo":
            from earmark_cli.commands.todo import configure_todo as configure
        case "decision":
            from earmark_cli.commands.log import configure_decision as configure
        case "plan":
            from earmark_cli.commands.plan import configure_plan as configure
        case "task":
            from earmark_cli.commands.plan import configure_task as configure
        case "progress":
            from earmark_cli.commands.log import configure_progress as configure
        case "handoff":
            from earmark_cli.commands.log import configure_handoff as configure
        case "link":
            from earmark_cli.commands.link import configure_link as configure
        case "events":
            from earmark_cli.commands.log import configure_events as configure
        case "install":
            from earmark_cli.commands.install import configure_install as configure
        case "uninstall":
            from earmark_cli.commands.install import configure_uninstall as configure
        case "context":
            from earmark_cli.commands.context import configure_context as configure
        case "trust":
            from earmark_cli.commands.trust import configure_trust as configure
        case "tool":
            from earmark_cli.commands.tool import configure_tool as configure
        case "edit":
            from earmark_cli.commands.edit import configure_edit as configure
        case "status":
            from earmark_cli.commands.status import configure_status as configure
        case "index":
            from earmark_cli.commands.status import configure_index as configure
        case "config":
            from earmark_cli.commands.config import configure_config as configure
        case "doctor":
            from earmark_cli.commands.doctor import configure_doctor as configure
        case "export":
            from earmark_cli.commands.transfer import configure_export as configure
        case "import":
            from earmark_cli.commands.transfer import configure_import as configure
        case "sync":
            from earmark_cli.commands.sync import configure_sync as configure
        case "completions":
            from earmark_cli.commands.completions import configure_completions as configure
        case _:
            return
    configure(parser)


def _raw_runner(name: str) -> Callable[[list[str]], int] | None:
    """The function of a command that reads its own arguments. Only agents run bridge, hook and screen."""
    run: Callable[[list[str]], int]
    match name:
        case "bridge":
            from earmark_cli.commands.bridge import raw_bridge as run
        case "completions":
            from earmark_cli.commands.completions import raw_completions as run
        case "edit":
            from earmark_cli.commands.edit import raw_edit as run
        case "hook":
            from earmark_cli.commands.hook import raw_hook as run
        case "mcp":
            from earmark_cli.commands.mcp import raw_mcp as run
        case "screen":
            from earmark_cli.commands.screen import raw_screen as run
        case _:
            return None
    return run


def overview() -> str:
    lines = [
        "earmark: local memory for people who work with coding agents",
        "",
        "  earmark --demo       try the picker on invented data",
        "  earmark              search your own conversations and notes",
        "  earmark install pi   then press Alt+R inside pi",
    ]
    for title, group in GROUPS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {name:<12} {summary}" for name, summary in group.items()]
    lines += [
        "",
        "`earmark COMMAND --help` explains a command.",
        "Exit status: 0 done, 1 nothing found, 2 error, 130 cancelled.",
    ]
    return "\n".join(lines)
