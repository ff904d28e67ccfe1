"""Reading and changing the entries of one notes file. Ids are whole: `Lookup` resolves the rest."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from earmark import undo
from earmark.arguments import LIST_TYPES, Logged, SessionUpdate
from earmark.errors import Conflict, NotFound, Refused
from earmark.item import Item
from earmark.stores.checks import checked_parts, refuse_keyed_secret
from earmark.stores.notes import dates, decisions, editing, gotchas, prose, removing, todos
from earmark.stores.notes.decisions import Decision
from earmark.stores.notes.entries import read_kind
from earmark.stores.notes.entry import Entry, split_title
from earmark.stores.notes.file import read_items
from earmark.stores.notes.prose import empty_part, read_part
from earmark.stores.notes.recall import Recalled, recall
from earmark.stores.notes.session_log import SessionLog
from earmark.stores.notes.snippets import Snippet
from earmark.stores.notes.writable import WritableNotes
from earmark.stores.notes.writer import NotesEdit
from earmark.stores.workspace.journal import EntryChange, Purpose
from earmark.stores.workspace.model import Record
from earmark.text.clean import encodable, is_blank, preview

T = TypeVar("T")


class Notes(WritableNotes):
    """Items come with what the database knows of them, such as their pins."""

    @property
    def log(self) -> SessionLog:
        return SessionLog(self)

    def holding(self, entry: Item) -> Self:
        """The file that a live entry is in, or that one in the trash was in."""
        if "file" in entry.details:
            return self.at(Path(entry.details["file"]))
        return self.at(Path(entry.cwd or self._caller.cwd) / Path(entry.details["notes_file"]).name)

    def items(self) -> list[Item]:
        if self.path is None:
            return []
        return self.journal.rows.annotated(read_items(self._readable_path()))

    def item(self, entry_id: str) -> Item:
        for item in read_items(self._readable_path()):
            if item.id == entry_id:
                return self._annotated(item)
        raise NotFound(
            f"{self.path} has no entry with the id {entry_id}; it may have been changed meanwhile."
        )

    def markdown(self, max_sections: int | None = None, *, with_log: bool = False) -> Recalled | None:
        """None if there are no notes yet."""
        file = self.read()
        return None if file.is_blank else recall(file.document, max_sections, with_log=with_log)

    def todos(self) -> list[Item]:
        """The open ones, then those that are done."""
        file = self.read()
        found = self.journal.rows.annotated([file.item(todo) for todo in read_kind(file.document, "todo")])
        return sorted(found, key=lambda todo: todo.status == "done")

    def add(self, kind: str, text: str, *, purpose: Purpose | None = None) -> Item:
        """From one text. The first line of a decision or a gotcha is its title; a note joins Manual notes."""
        if kind == "decision":
            return self.add_decision(*Decision.from_text(text), purpose=purpose)
        if kind == "gotcha":
            return self.add_gotcha(*split_title(text), purpose=purpose)
        [text] = checked_parts(_required(text, f"The {kind}"))
        if kind == "todo":
            return self._add(lambda edit: todos.add_todo(edit.document, text, self.compact), purpose)
        if kind != "note":
            raise Refused(f"A {kind} cannot be added this way. Choose decision, gotcha, todo or note.")
        return self._change_part(
            "manual", lambda edit: prose.add_manual_note(edit.document, text, self.compact), purpose
        )

    def add_decision(
        self,
        title: str,
        why: str = "",
        tradeoffs: str = "",
        alternatives: Sequence[str] = (),
        date: str | None = None,
        *,
        purpose: Purpose | None = None,
    ) -> Item:
        title, why, tradeoffs, *listed = checked_parts(
            _required(title, "The title"), why, tradeoffs, *alternatives
        )
        refuse_keyed_secret(title, why)
        decision, day = Decision(title, why, tradeoffs, listed), dates.checked_date(date)
        return self._add(
            lambda edit: decisions.add_decision(edit.document, decision, day, self.compact), purpose
        )

    def add_gotcha(
        self, title: str, body: str = "", *, date: str | None = None, purpose: Purpose | None = None
    ) -> Item:
        title, body = checked_parts(_required(title, "The title"), body)
        refuse_keyed_secret(title, body)
        day = dates.checked_date(date)
        return self._add(
            lambda edit: gotchas.add_gotcha(edit.document, title, body, day, self.compact), purpose
        )

    def record(self, logged: Logged, session_id: str | None) -> Item:
        """Gives the entry that was added or changed."""
        if missing := logged.missing_field:
            raise Refused(f"The type {logged.type} needs `{missing}`.")
        if logged.type == "decision":
            return self.add_decision(
                logged.title, logged.body, logged.tradeoffs, logged.alternatives, date=logged.date
            )
        if logged.type == "gotcha":
            return self.add_gotcha(logged.title, logged.body, date=logged.date)
        if logged.type in LIST_TYPES:
            return self.extend_list(LIST_TYPES[logged.type], logged.items or (), replace=logged.replace)
        if logged.type == "done":
            return self.tick_first(logged.body)
        # These have no title of their own, and one that was given must not be lost.
        text = f"{logged.title.strip()}: {logged.body}" if logged.title.strip() else logged.body
        if logged.type == "task":
            return self.add("todo", text)
        if logged.type == "scope":
            return self.add_scope(text, replace=logged.replace)
        update = SessionUpdate(notes=[text]) if logged.type == "note" else SessionUpdate(questions=[text])
        return self.log.update(session_id, update)

    def add_scope(self, text: str, *, replace: bool = False) -> Item:
        [text] = checked_parts(_required(text, "The scope"))
        return self._change_part(
            "scope", lambda edit: prose.add_scope(edit.document, text, replace, self.compact)
        )

    def extend_list(self, name: str, items: Sequence[str], *, replace: bool = False) -> Item:
        """`name` is goals, non_goals, tech or components. Items that are there already are not repeated."""
        listed = checked_parts(*items)
        if not replace:
            _required("".join(listed), "The list")
        return self._change_part(
            name, lambda edit: prose.extend_list(edit.document, name, listed, replace, self.compact)
        )

    def set_done(self, todo_id: str, done: bool = True) -> Item:
        return self._annotated(self._with_entry(todo_id, lambda edit, todo: self._tick(edit, todo, done)))

    def tick_first(self, words: str) -> Item:
        """Ticks the first open TODO that holds the words, in any case. One that is just those words wins."""
        wanted = _comparable(_required(words, "The TODO to tick"))

        def tick(edit: NotesEdit) -> Item:
            open_todos = [todo for todo in read_kind(edit.document, "todo") if todo.status == "open"]
            found = [todo for todo in open_todos if wanted in _comparable(todo.text)]
            if not found:
                raise NotFound(f"No open TODO holds {preview(words, 60)!r}. List them to see their texts.")
            return self._tick(edit, min(found, key=lambda todo: _comparable(todo.name) != wanted), True)

        return self._annotated(self.write(tick))

    def move(self, todo_id: str, offset: int) -> Item:
        def move(edit: NotesEdit, todo: Entry) -> Item:
            item = edit.item(todo)
            edit.changes.append(EntryChange(item, item, place=todos.place_of(edit.document, todo)))
            todos.move_todo(edit.document, todo, offset)
            return item

        return self._annotated(self._with_entry(todo_id, move))

    def clear_done(self) -> list[Item]:
        """Removes the TODOs that are done, but for those with an open one nested in them."""
        return self.write(removing.remove_done) if self.exists else []

    def edit(self, entry_id: str, text: str, expected: str | None = None) -> Item:
        """Raises Conflict if the entry's text is no longer `expected`. A new title gives a new id."""
        [text] = checked_parts(_required(text, "The text"))

        def revise(edit: NotesEdit, entry: Entry) -> Item:
            if expected is not None and encodable(entry.text) not in (expected, text):
                raise Conflict(
                    f"The {entry.kind} was changed in {edit.path} meanwhile. Read it again, then edit that."
                )
            with removing.reporting_shifts(edit, entry.kind, [entry]) as arrivals:
                arrivals.append(editing.revise(edit.document, entry, text, self.compact))
            edit.report(entry, arrivals[0])
            return edit.item(arrivals[0])

        return self._annotated(self._with_entry(entry_id, revise))

    def remove(self, entry_id: str, *, purpose: Purpose | None = None) -> Snippet:
        return self._with_entry(entry_id, removing.remove_entry, purpose)

    def restore(self, snippet: Snippet, *, purpose: Purpose | None = None) -> Item:
        restored = self.write(
            lambda edit: removing.restore_entry(edit, snippet, self.compact), purpose=purpose
        )
        return self._annotated(restored)

    def restore_row(self, row: Record) -> Item:
        """Brings back the entry that a row keeps in the trash."""
        notes = self.holding(self.journal.rows.table.item(row))
        restore = partial(notes.restore, Snippet(**row.details["snippet"]), purpose=Purpose(restores=row.id))
        newer = [item for item in notes.items() if item.id == row.entry] if row.kind == "note" else []
        if not newer:
            return restore()
        # It joins a note that was written under its heading since, which an undo must leave there.
        with undo.recording(None):
            joined = restore()
        undo.note(partial(notes.edit, joined.id, newer[0].text, expected=joined.text))
        return joined

    def write(
        self, change: Callable[[NotesEdit], T], *, is_archive: bool = False, purpose: Purpose | None = None
    ) -> T:
        """Also notes how to take each change back."""
        edit, result = super().write(
            lambda edit: (edit, change(edit)), is_archive=is_archive, purpose=purpose
        )
        if edit.document.is_changed:
            for made in edit.changes:
                undo.note(partial(self._revert, made))
        return result

    def _revert(self, change: EntryChange) -> None:
        before, after = change.before, change.after
        if after is None:
            assert before is not None
            row = self.journal.rows.last_trashed(before.id)
            if row is None:
                raise NotFound(f"The {before.kind} has left the trash meanwhile.")
            self.restore_row(row)
            return
        try:
            if before is None:
                self._with_entry(after.id, partial(_remove_unchanged, after), Purpose(reason="undone"))
            elif before.text != after.text:
                self.edit(after.id, before.text, expected=after.text)
            elif change.place is not None:
                self._with_entry(after.id, partial(self._put_todo_back, change))
        except NotFound as error:
            # Another title gives another id.
            raise Conflict(str(error)) from None

    def _put_todo_back(self, change: EntryChange, edit: NotesEdit, todo: Entry) -> None:
        assert change.before and change.after and change.place is not None
        if change.before.status != change.after.status:
            self._tick(edit, todo, change.before.status == "done")
            todo = next(other for other in read_kind(edit.document, "todo") if other.key == todo.key)
        todos.move_todo(edit.document, todo, change.place - todos.place_of(edit.document, todo))

    def _annotated(self, entry: Item) -> Item:
        return self.journal.rows.annotated([entry])[0]

    def _tick(self, edit: NotesEdit, todo: Entry, done: bool) -> Item:
        ticked = edit.item(todo._replace(status="done" if done else "open"))
        if ticked.status != todo.status:
            place = todos.place_of(edit.document, todo)
            edit.changes.append(EntryChange(edit.item(todo), ticked, place=place))
        todos.set_done(edit.document, todo, done, self.compact)
        return ticked

    def _add(self, add: Callable[[NotesEdit], Entry], purpose: Purpose | None) -> Item:
        def reported(edit: NotesEdit) -> Item:
            entry = add(edit)
            edit.report(None, entry)
            return edit.item(entry)

        return self._annotated(self.write(reported, purpose=purpose))

    def _change_part(
        self, name: str, change: Callable[[NotesEdit], None], purpose: Purpose | None = None
    ) -> Item:
        def reported(edit: NotesEdit) -> Item:
            before = read_part(edit.document, name)
            change(edit)
            after = read_part(edit.document, name) or empty_part(name)
            if before or after.text:
                edit.report(before, after)
            return edit.item(after)

        return self._annotated(self.write(reported, purpose=purpose))

    def _with_entry(
        self, entry_id: str, change: Callable[[NotesEdit, Entry], T], purpose: Purpose | None = None
    ) -> T:
        item = self.item(entry_id)

        def found_again(edit: NotesEdit) -> T:
            for entry in read_kind(edit.document, item.kind):
                if edit.id_of(entry) == item.id:
                    return change(edit, entry)
            raise Conflict(f"The {item.kind} has just been changed or removed in {edit.path}. Look again.")

        return self.write(found_again, is_archive=item.details.get("archived", False), purpose=purpose)


def _remove_unchanged(added: Item, edit: NotesEdit, entry: Entry) -> None:
    if (encodable(entry.text), entry.status) != (added.text, added.status):
        raise Conflict(f"The {entry.kind} was changed in {edit.path} meanwhile.")
    removing.remove_entry(edit, entry)


def _required(text: str, what: str) -> str:
    if is_blank(text) or not text.strip():
        raise Refused(f"{what} is empty. Give it some text.")
    return text


def _comparable(text: str) -> str:
    """Alike for texts that differ only in case, spacing or the way an accent is encoded."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
