"""A directory's notes: what the doors read and change."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from earmark.errors import Conflict, NotFound, Refused
from earmark.item import Item
from earmark.stores.notes import location
from earmark.stores.notes.book import Book
from earmark.stores.notes.texts import checked, comparable, required
from earmark.stores.prefixes import only_match
from earmark.text.clean import preview

if TYPE_CHECKING:
    from earmark.stores.notes.entry import Entry
    from earmark.stores.notes.session_log import SessionLog
    from earmark.stores.notes.snippets import Snippet
    from earmark.stores.notes.writer import NotesEdit

T = TypeVar("T")

# An id has eight characters as shown, so a number this short is a place in the list.
_LONGEST_PLACE = 3


class Notes(Book):
    @property
    def log(self) -> "SessionLog":
        from earmark.stores.notes.session_log import SessionLog

        return SessionLog(self)

    def holding(self, item: Item) -> Self:
        return self.at(Path(item.details["file"]))

    def items(self) -> list[Item]:
        return location.read_items(self.path) if self.path else []

    def item(self, id_or_prefix: str) -> Item:
        prefix = id_or_prefix.strip().lower()
        return only_match(
            prefix, [item for item in self.items() if prefix and item.id.startswith(prefix)], "note"
        )

    def scope(self) -> str:
        from earmark.stores.notes.entries import read_part

        scope = read_part(self.read().document, "scope") if self.exists else None
        return scope.fields["body"] if scope else ""

    def todos(self) -> list[Item]:
        """The open ones, then those that are done."""
        from earmark.stores.notes.entries import read_kind

        page = self.read()
        return sorted(
            map(page.item, read_kind(page.document, "todo")), key=lambda todo: todo.status == "done"
        )

    def add(self, kind: str, text: str) -> Item:
        """From one text. The first line of a decision or a gotcha is its title; a note joins Manual notes."""
        from earmark.stores.notes import editing
        from earmark.stores.notes.decisions import Decision
        from earmark.stores.notes.entry import split_title

        if kind == "decision":
            return self.add_decision(*Decision.from_text(text))
        if kind == "gotcha":
            return self.add_gotcha(*split_title(text))
        [text] = checked(required(text, f"The {kind}"))
        if kind == "todo":
            return self._add(lambda draft: editing.add_todo(draft.document, text, self.compact))
        if kind != "note":
            raise Refused(f"A {kind} cannot be added this way. Choose decision, gotcha, todo or note.")
        return self._change_part(
            "manual", lambda draft: editing.add_manual_note(draft.document, text, self.compact)
        )

    def add_decision(
        self,
        title: str,
        why: str = "",
        tradeoffs: str = "",
        alternatives: Sequence[str] = (),
        date: str | None = None,
    ) -> Item:
        from earmark.stores.notes import dates, editing
        from earmark.stores.notes.decisions import Decision

        title, why, tradeoffs, *listed = checked(required(title, "The title"), why, tradeoffs, *alternatives)
        decision, day = Decision(title, why, tradeoffs, listed), dates.checked_date(date)
        return self._add(lambda draft: editing.add_decision(draft.document, decision, day, self.compact))

    def add_gotcha(self, title: str, body: str = "", date: str | None = None) -> Item:
        from earmark.stores.notes import dates, editing

        title, body = checked(required(title, "The title"), body)
        day = dates.checked_date(date)
        return self._add(lambda draft: editing.add_gotcha(draft.document, title, body, day, self.compact))

    def add_scope(self, text: str, *, replace: bool = False) -> Item:
        from earmark.stores.notes import editing

        [text] = checked(required(text, "The scope"))
        return self._change_part(
            "scope", lambda draft: editing.add_scope(draft.document, text, replace, self.compact)
        )

    def extend_list(self, name: str, items: Sequence[str], *, replace: bool = False) -> Item:
        """`name` is goals, non_goals, tech or components. Items that are there already are not repeated."""
        from earmark.stores.notes import editing

        listed = checked(*items)
        if not replace:
            required("".join(listed), "The list")
        return self._change_part(
            name, lambda draft: editing.extend_list(draft.document, name, listed, replace, self.compact)
        )

    def set_done(self, todo_id: str, done: bool | None = None) -> Item:
        """None toggles."""
        return self._with_entry(self._todo(todo_id), lambda draft, todo: self._tick(draft, todo, done))

    def tick_first(self, words: str) -> Item:
        """Ticks the first open TODO that holds the words, in any case. One that is just those words wins."""
        from earmark.stores.notes.entries import read_kind

        wanted = comparable(required(words, "The TODO to tick"))

        def tick(draft: "NotesEdit") -> Item:
            todos = [todo for todo in read_kind(draft.document, "todo") if todo.status == "open"]
            found = [todo for todo in todos if wanted in comparable(todo.text)]
            if not found:
                raise NotFound(f"No open TODO holds {preview(words, 60)!r}. List them to see their texts.")
            return self._tick(draft, min(found, key=lambda todo: comparable(todo.name) != wanted), True)

        return self.write(tick)

    def move(self, todo_id: str, offset: int) -> Item:
        from earmark.stores.notes.editing import move_todo

        def move(draft: "NotesEdit", todo: "Entry") -> Item:
            move_todo(draft.document, todo, offset)
            return draft.item(todo)

        return self._with_entry(self._todo(todo_id), move)

    def clear_done(self) -> list[Item]:
        """Removes the TODOs that are done, but for those with an open one nested in them."""
        from earmark.stores.notes.removing import remove_done

        return self.write(remove_done) if self.exists else []

    def edit(self, entry_id: str, text: str, expected: str | None = None) -> Item:
        """Raises Conflict if the entry's text is no longer `expected`. A new title gives a new id."""
        from earmark.stores.notes.editing import revise
        from earmark.stores.notes.removing import reporting_shifts

        [text] = checked(required(text, "The text"))

        def edit(draft: "NotesEdit", entry: "Entry") -> Item:
            if expected is not None and entry.text not in (expected, text):
                raise Conflict(
                    f"The {entry.kind} was changed in {draft.path} meanwhile. Read it again, then edit that."
                )
            with reporting_shifts(draft, entry.kind, [entry]) as arrivals:
                arrivals.append(revise(draft.document, entry, text, self.compact))
            draft.report(entry, arrivals[0])
            return draft.item(arrivals[0])

        return self._with_entry(self.item(entry_id), edit)

    def remove(self, entry_id: str) -> "Snippet":
        from earmark.stores.notes.removing import remove_entry

        return self._with_entry(self.item(entry_id), remove_entry)

    def restore(self, snippet: "Snippet") -> Item:
        from earmark.stores.notes.removing import restore_entry

        return self.write(lambda draft: restore_entry(draft, snippet, self.compact))

    def _todo(self, todo_id: str) -> Item:
        """By its id, or by its place in the list, which is how punched-memory numbers them."""
        given, todos = todo_id.strip().removeprefix("#").lower(), self.todos()
        if not given.isdecimal() or len(given) > _LONGEST_PLACE:
            return only_match(given, [todo for todo in todos if given and todo.id.startswith(given)], "TODO")
        if not 1 <= int(given) <= len(todos):
            raise NotFound(f"There is no TODO {given}. List them to see their ids.")
        return todos[int(given) - 1]

    def _tick(self, draft: "NotesEdit", todo: "Entry", done: bool | None) -> Item:
        from earmark.stores.notes.editing import set_done

        done = todo.status == "open" if done is None else done
        set_done(draft.document, todo, done, self.compact)
        ticked = todo._replace(status="done" if done else "open")
        draft.report(todo, ticked)
        return draft.item(ticked)

    def _add(self, add: Callable[["NotesEdit"], "Entry"]) -> Item:
        def reported(draft: "NotesEdit") -> Item:
            entry = add(draft)
            draft.report(None, entry)
            return draft.item(entry)

        return self.write(reported)

    def _change_part(self, name: str, change: Callable[["NotesEdit"], None]) -> Item:
        from earmark.stores.notes.entries import empty_part, read_part

        def reported(draft: "NotesEdit") -> Item:
            before = read_part(draft.document, name)
            change(draft)
            after = read_part(draft.document, name) or empty_part(name)
            if before or after.text:
                draft.report(before, after)
            return draft.item(after)

        return self.write(reported)

    def _with_entry(self, item: Item, change: Callable[["NotesEdit", "Entry"], T]) -> T:
        from earmark.stores.notes.entries import read_kind

        def found_again(draft: "NotesEdit") -> T:
            for entry in read_kind(draft.document, item.kind):
                if draft.id_of(entry) == item.id:
                    return change(draft, entry)
            raise Conflict(f"The {item.kind} has just been changed or removed in {draft.path}. Look again.")

        return self.write(found_again, is_archive=item.details.get("archived", False))
