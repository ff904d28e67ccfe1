"""The notes menu: its first page, the status, the session cards and the TODO list."""

from functools import partial

from earmark.item import Item
from earmark.memory import Memory
from earmark.present import actions
from earmark.present.menus.model import Choice, Confirm, Content, Menu, Notice, Paste, Prompt
from earmark.present.menus.settings import SettingsForm
from earmark.present.notes import local_time, session_for_draft, summary_of
from earmark.present.notes_status import read_status
from earmark.text.clean import preview
from earmark.text.translate import _

_LINE_LENGTH = 200
_MOST_CARDS = 200


class NotesMenu:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._notes = memory.notes

    def page(self, name: str) -> Menu:
        if name == "settings":
            return SettingsForm(self._memory).menu
        readers = {
            "menu": self._main,
            "status": self._status,
            "sessions": self._sessions,
            "todos": self._todos,
        }
        return Menu(readers[name])

    def _main(self) -> Content:
        status = read_status(self._notes)
        choices = [Choice(_("Status"), partial(self.page, "status"), emoji="📊")]
        if not status.problem:
            open_todos = f"{status.open_todos}/{status.todos}" if status.todos else ""
            quick_note = Prompt(_("Quick note"), self._log, verb=_("save"))
            choices += [
                Choice(_("Recall a session"), partial(self.page, "sessions"), emoji="🧵"),
                Choice(_("Quick note"), lambda: quick_note, emoji="📝"),
                Choice(_("TODOs"), partial(self.page, "todos"), emoji="✅", value=open_todos),
            ]
        choices.append(Choice(_("Settings"), partial(self.page, "settings"), emoji="🔧"))
        if status.exists:
            choices.append(Choice(_("Show the file's path"), lambda: Notice(str(status.path)), emoji="📂"))
        if status.exists and not status.problem:
            choices.append(Choice(_("Forget these notes"), self._ask_to_delete, emoji="🔥"))
        elif not status.problem:
            choices.append(Choice(_("Create the notes file"), self._create, emoji="✨"))
        title = " · ".join(filter(None, (_("Project notes"), status.project)))
        return Content(title, choices, remarks=[status.problem] if status.problem else [])

    def _status(self) -> Content:
        status = read_status(self._notes)
        return Content(_("Status"), facts=status.rows, remarks=status.remarks)

    def _sessions(self) -> Content:
        running = self._memory.session
        earlier = self._notes.log.earlier(running.id if running else None)
        cards = [_card(session) for session in earlier[:_MOST_CARDS]]
        remarks = [] if earlier else [_("No earlier session has been logged.")]
        return Content(_("Recall a session"), cards, remarks=remarks, verb=_("put into the draft"))

    def _todos(self) -> Content:
        todos = self._notes.todos()
        new_todo = Prompt(_("Add a TODO"), self._add_todo, verb=_("save"))
        choices = [self._todo(todo) for todo in todos]
        choices.append(Choice(_("Add a TODO"), lambda: new_todo, emoji="➕", is_button=True))
        if any(todo.status == "done" for todo in todos):
            choices.append(Choice(_("Clear the done ones"), self._clear, emoji="🧹", is_button=True))
        return Content(_("TODOs"), choices)

    def _todo(self, todo: Item) -> Choice:
        is_done = todo.status == "done"

        def toggle() -> Notice:
            text = preview(self._notes.set_done(todo.id, not is_done).text, _LINE_LENGTH)
            return self._notice(summary_of("reopen" if is_done else "done", text))

        box = "[x]" if is_done else "[ ]"
        return Choice(f"{box} {preview(todo.text, _LINE_LENGTH)}", toggle, is_done=is_done)

    def _log(self, text: str) -> Notice:
        return Notice(actions.log_note(self._memory, text))

    def _add_todo(self, text: str) -> Notice:
        return self._notice(summary_of("task", preview(self._notes.add("todo", text).text, _LINE_LENGTH)))

    def _clear(self) -> Notice:
        return self._notice(summary_of("clear", str(len(self._notes.clear_done()))))

    def _create(self) -> Notice:
        self._notes.create()
        return self._notice("")

    def _ask_to_delete(self) -> Confirm:
        question, consequence = actions.question_before_deleting_notes(self._memory)
        return Confirm(
            question, lambda: Notice(actions.delete_notes(self._memory)), consequence, is_final=True
        )

    def _notice(self, text: str) -> Notice:
        """With what the store has to add, such as that it changed .gitignore."""
        return Notice(" ".join([text, *self._notes.take_notices()]).strip())


def _card(session: Item) -> Choice:
    details = session.details
    times = f"{local_time(details['started'])} → {local_time(details['ended']) or _('still open')}"
    summary = details["summary"].strip().partition("\n")[0]
    entries = [*details["notes"], *details["questions"], *details["decisions"], *details["files"]]
    title = details["title"] or summary or next(iter(entries), session.text)
    lines = [f"{details['id']} · {times}"]
    if summary and summary != title:
        lines.append(summary)
    lines += [f"• {decision}" for decision in details["decisions"][:2]]
    return Choice(
        preview(title, _LINE_LENGTH),
        lambda: Paste(session_for_draft(session)),
        details=[preview(line, _LINE_LENGTH) for line in lines],
    )
