"""The main menu, the status, the session cards and the TODO list."""

from functools import partial

from earmark.errors import NotFound
from earmark.item import Item
from earmark.present.notes_menu.settings import SettingsForm
from earmark.present.notes_menu.steps import Ask, Confirm, Content, Page, Paste, Row
from earmark.search.engine import Search
from earmark.stores.directory import Stores
from earmark.stores.notes.location import stamp
from earmark.stores.notes.recall import session_for_draft
from earmark.stores.notes.sessions import SessionUpdate
from earmark.stores.notes.status import local_time, read_status
from earmark.stores.notes.wording import summary_of
from earmark.text.clean import preview
from earmark.text.translate import _

_LINE_LENGTH = 200
_MOST_CARDS = 200


class NotesMenu:
    def __init__(self, stores: Stores, search: Search) -> None:
        self._stores = stores
        self._search = search
        self._notes = stores.notes
        self._session_id = stores.session.id if stores.session else None

    def page(self, name: str) -> Page:
        """`menu`, `status`, `sessions`, `todos` or `settings`."""
        if name == "settings":
            return SettingsForm(self._notes).page
        readers = {
            "menu": self._menu,
            "status": self._status,
            "sessions": self._sessions,
            "todos": self._todos,
        }
        return Page(readers[name])

    def note(self, text: str) -> str:
        self._notes.log.update(self._session_id, SessionUpdate(notes=[text]))
        return self._told(_("Noted in this session's log."))

    def forgetting(self) -> Confirm:
        path = self._notes.required_path()
        # Nobody is asked about a file that is not there, or not ours to delete.
        if self._notes.read().content is None and not stamp(path):
            raise NotFound(_("There is no {path}.", path=path))
        consequence = _("Its archive, backups, trash and search index entries go too. This cannot be undone.")
        consequence += " " + _("If you sync this project, the notes are erased on your other machines too.")
        return Confirm(_("Delete {path}?", path=path.parent.resolve() / path.name), consequence, self._forget)

    def _menu(self) -> Content:
        status = read_status(self._notes)
        rows = [Row(_("Status"), partial(self.page, "status"), "📊")]
        if not status.problem:
            open_todos = f"{status.open_todos}/{status.todos}" if status.todos else ""
            rows += [
                Row(_("Recall a session"), partial(self.page, "sessions"), "🧵"),
                Row(_("Quick note"), lambda: Ask(_("Quick note"), self.note), "📝"),
                Row(_("TODOs"), partial(self.page, "todos"), "✅", open_todos),
            ]
        rows.append(Row(_("Settings"), partial(self.page, "settings"), "🔧"))
        if status.exists:
            rows.append(Row(_("Show the file's path"), lambda: str(status.path), "📂"))
        if status.exists and not status.problem:
            rows.append(Row(_("Forget these notes"), self.forgetting, "🔥"))
        elif not status.problem:
            rows.append(Row(_("Create the notes file"), self._create, "✨"))
        title = " · ".join(filter(None, (_("Project notes"), status.project)))
        return Content(title, rows, remarks=[status.problem] if status.problem else [])

    def _status(self) -> Content:
        status = read_status(self._notes)
        return Content(_("Status"), facts=status.rows, remarks=status.remarks)

    def _sessions(self) -> Content:
        sessions = [session for session in self._notes.log.sessions() if session.text]
        remarks = [] if sessions else [_("No session has been logged yet.")]
        return Content(_("Recall a session"), [*map(_card, sessions[:_MOST_CARDS])], remarks=remarks)

    def _todos(self) -> Content:
        todos = self._notes.todos()
        rows = [self._todo_row(todo) for todo in todos]
        rows.append(Row(_("Add a TODO"), lambda: Ask(_("Add a TODO"), self._add_todo), "➕", is_action=True))
        if any(todo.status == "done" for todo in todos):
            rows.append(Row(_("Clear the done ones"), self._clear, "🧹", is_action=True))
        return Content(_("TODOs"), rows)

    def _todo_row(self, todo: Item) -> Row:
        is_done = todo.status == "done"

        def toggle() -> str:
            text = preview(self._notes.set_done(todo.id, not is_done).text, _LINE_LENGTH)
            return self._told(summary_of("reopen" if is_done else "done", text))

        return Row(f"[{'x' if is_done else ' '}] {preview(todo.text, _LINE_LENGTH)}", toggle, is_done=is_done)

    def _add_todo(self, text: str) -> str:
        return self._told(summary_of("task", preview(self._notes.add("todo", text).text, _LINE_LENGTH)))

    def _clear(self) -> str:
        return self._told(summary_of("clear", str(len(self._notes.clear_done()))))

    def _create(self) -> str:
        self._notes.create()
        return self._told("")

    def _forget(self) -> str:
        from earmark.operations.notes_erasure import erase_notes

        return _("Deleted {path} and earmark's copies of it.", path=erase_notes(self._stores, self._search))

    def _told(self, notice: str) -> str:
        return " ".join([notice, *self._notes.take_notices()]).strip()


def _card(session: Item) -> Row:
    details = session.details
    times = f"{local_time(details['started'])} → {local_time(details['ended']) or _('still open')}"
    summary = details["summary"].strip().partition("\n")[0]
    decisions = [f"• {decision}" for decision in details["decisions"][:2]]
    title = (
        details["title"] or summary or next((items[0] for items in _lists(session) if items), session.text)
    )
    lines = [f"{details['id']} · {times}", summary if summary != title else "", *decisions]
    shown = [preview(line, _LINE_LENGTH) for line in lines if line]
    return Row(preview(title, _LINE_LENGTH), lambda: Paste(session_for_draft(session)), details=shown)


def _lists(session: Item) -> list[list[str]]:
    return [session.details[name] for name in ("notes", "questions", "decisions", "files")]
