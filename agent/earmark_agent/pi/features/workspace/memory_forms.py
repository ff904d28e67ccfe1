"""`/memory` and the `/memory-*` commands."""

from collections.abc import Callable, Sequence
from functools import partial

from earmark.errors import NotFound, Refused
from earmark.item import Item
from earmark.kinds import PROJECT_KINDS
from earmark.present import describe, status
from earmark.search.query import Query
from earmark.text.grammar import read_statement
from earmark_agent.pi.features.workspace.grammar import Form
from earmark_agent.pi.host import Host

_LISTED = 20
_UNCHANGED = "Nothing was changed."


class MemoryForms:
    def __init__(self, host: Host, describe_all: Callable[[], str]) -> None:
        self._host = host
        self._memory = host.memory
        self._lookup = host.memory.lookup
        self._records = host.memory.records
        self._describe_all = describe_all

    def by_command(self) -> dict[str, Sequence[Form]]:
        any_id = [self._recent]
        return {
            "memory": [
                Form("", "these commands, and the state of this project's memory", self._overview),
                Form("help", "list the commands", self._describe_all),
                Form("status", "the state of this project's memory", self._status),
                Form(
                    "add <text...>",
                    "remember a fact; `key := text` replaces that key's",
                    partial(self._add, None),
                ),
                Form("lesson <text...>", "remember a lesson", partial(self._add, "lesson")),
                Form(
                    "show <id>",
                    "one item, whole",
                    lambda id_: describe.whole(self._lookup.item(id_)),
                    any_id,
                ),
                Form("edit <id> [text...]", "correct a record", self._edit, any_id),
                Form("confirm <id>", "say that a stale record still holds", self._confirm, any_id),
                Form(
                    "pin <id>", "tell it to the model in every conversation", partial(self._pin, True), any_id
                ),
                Form("unpin <id>", "tell it only when it fits", partial(self._pin, False), any_id),
                Form("history [id]", "a record's changes, or the latest of all", self._history, any_id),
                Form("trash", "list what was forgotten", self._trash),
                Form("restore <id>", "bring it back", self._restore, [self._trashed]),
                Form("purge <id> [--yes]", "erase it from all of earmark's files", self._purge, any_id),
            ],
            "memory-stats": [
                Form("", "counts by kind", lambda: describe.statistics(self._records.statistics()))
            ],
            "memory-search": [Form("<query...>", "search by id, key, words or substring", self._search)],
            "memory-lessons": [Form("[query...]", "list or filter lessons", self._lessons)],
            "memory-forget": [Form("<id> [reason...]", "move a record to the trash", self._forget, any_id)],
            "memory-last": [Form("", "the last handoff", self._last)],
            "memory-save": [Form("[note...]", "write this conversation's handoff now", self._save)],
            "memory-clear": [Form("[--yes]", "erase this project's memory, except pi.md", self._clear)],
        }

    def _recent(self) -> list[Item]:
        return self._records.listed(*PROJECT_KINDS, limit=500)

    def _trashed(self) -> list[Item]:
        return self._memory.removal.trash()

    def _overview(self) -> str:
        return f"{self._describe_all()}\n\n{self._status()}"

    def _status(self) -> str:
        return status.workspace_text(self._memory)

    def _add(self, kind: str | None, written: str) -> str:
        text, key, files = read_statement(written)
        stored = self._records.remember(text, kind=kind, key=key, files=files or ())
        return describe.remembered(stored, lambda short_id: f"use /memory edit {short_id}")

    def _edit(self, id_: str, given: str = "") -> str:
        item, writing = self._lookup.record(id_), self._memory.writing
        written = given or self._host.editor(f"Edit {describe.label(item)}", writing.as_written(item))
        if written is None:
            return _UNCHANGED
        return f"Saved {describe.line(writing.edit(item, written, is_whole=not given))}"

    def _confirm(self, id_: str) -> str:
        return f"Confirmed {describe.line(self._records.confirm(self._lookup.record(id_)))}"

    def _pin(self, pinned: bool, id_: str) -> str:
        item = self._records.pin(self._lookup.record(id_), pinned)
        return f"{'Pinned' if pinned else 'Unpinned'} {describe.line(item)}"

    def _history(self, id_: str = "") -> str:
        if id_:
            return describe.events(self._records.history(self._lookup.record(id_, or_forgotten=True)))
        return describe.events(self._records.events(_LISTED))

    def _trash(self) -> str:
        return describe.lines(self._trashed()[:_LISTED], "The trash is empty.")

    def _restore(self, id_: str) -> str:
        return f"Restored {describe.line(self._memory.removal.restore(self._lookup.forgotten(id_)))}"

    def _purge(self, id_: str, flag: str = "") -> str:
        item = self._lookup.item(id_, or_forgotten=True)
        if not self._agrees(flag, f"Erase this {item.kind} for good?", describe.line(item)):
            return _UNCHANGED
        return "\n".join([f"Erased {item.short_id}.", *describe.remains(self._memory.removal.purge(item))])

    def _search(self, text: str, *kinds: str) -> str:
        query = Query(text, "project", kinds or PROJECT_KINDS, limit=_LISTED)
        return describe.lines((item for item, _ in self._records.retrieve(query)), "Nothing was found.")

    def _lessons(self, text: str = "") -> str:
        if text:
            return self._search(text, "lesson")
        lessons = self._records.listed("lesson")
        return describe.newest_lines(lessons, "There are no lessons yet. /memory lesson <text> adds one.")

    def _forget(self, id_: str, reason: str = "") -> str:
        item = self._lookup.item(id_)
        self._memory.removal.forget(item, reason)
        return describe.forgotten(item)

    def _last(self) -> str:
        handoff = self._memory.handoffs.last()
        return describe.whole(handoff) if handoff else "There is no handoff yet. /memory-save writes one."

    def _save(self, note: str = "") -> str:
        try:
            return f"Saved {describe.whole(self._memory.handoffs.save(note))}"
        except NotFound as nothing:
            return str(nothing)

    def _clear(self, flag: str = "") -> str:
        if not self._agrees(
            flag, "Clear this project's memory?", describe.clear_warning(self._records.statistics())
        ):
            return _UNCHANGED
        return describe.cleared(self._memory.removal.clear())

    def _agrees(self, flag: str, question: str, details: str) -> bool:
        if flag == "--yes":
            return True
        if not self._host.has_ui:
            raise Refused(
                f"{question} {details}\nThere is no dialog to confirm it in, so nothing was changed. Add --yes."
            )
        return self._host.confirm(question, details)
