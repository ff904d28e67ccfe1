"""Making and correcting records from one text that a person wrote, by `text/grammar.py`."""

from earmark.arguments import MAX_ENTRY
from earmark.backend import Backend
from earmark.errors import Refused
from earmark.item import Item
from earmark.kinds import NOTES, kind_named
from earmark.operations.links import Links
from earmark.operations.records import Records
from earmark.stores.checks import checked_text
from earmark.text import grammar
from earmark.text.grammar import STATEMENT_KINDS


class Writing:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def statement_in(self, kind: str, written: str) -> grammar.Statement | None:
        """How a text will be read, if it is of a kind that has a key and files."""
        return grammar.read_statement(written) if kind in STATEMENT_KINDS else None

    def as_written(self, item: Item, kind: str | None = None) -> str:
        """The text to start from when it is edited, perhaps into another kind."""
        kind = kind or item.kind
        if item.kind in STATEMENT_KINDS and kind in STATEMENT_KINDS:
            return grammar.write_statement(item.text, item.key, list(item.details.get("files", ())))
        return item.text if kind == item.kind else self.as_draft(kind, item.text)

    def as_draft(self, kind: str, text: str) -> str:
        """The text to start from when a record of this kind is made of a message, or of another record."""
        if kind in STATEMENT_KINDS:
            return grammar.write_statement(text)
        return grammar.answer_as_entry(text) if kind_named(kind).store == NOTES else text

    def add(
        self,
        kind: str,
        written: str,
        *,
        source: Item | None = None,
        plan: Item | None = None,
        replacing: Item | None = None,
    ) -> list[Item]:
        """Raises NearDuplicate for a fact or a lesson, unless it has a key or is `replacing` that one."""
        records, written = Records(self._backend), checked_text(written, limit=MAX_ENTRY)
        if kind in STATEMENT_KINDS:
            text, key, files = grammar.read_statement(written)
            key = replacing.id if replacing else key
            return [records.create(kind, text, source=source, key=key, files=files or ())]
        if source:
            return [records.create(kind, self.as_draft(kind, written), source=source, plan=plan)]
        if kind == "plan":
            title, *tasks = grammar.list_items(grammar.without_title_mark(written))
            return [self._backend.workspace.plans.create(title, tasks).item]
        if kind == "task":
            home = self._backend.home_of(plan) if plan else self._backend
            return home.workspace.plans.add_tasks(grammar.list_items(written), plan)
        if kind == "todo":
            return [records.create(kind, text) for text in grammar.list_items(written)]
        return [records.create(kind, grammar.without_title_mark(written))]

    def edit(self, item: Item, written: str, *, kind: str | None = None, is_whole: bool = True) -> Item:
        """Raises Conflict if the text changed elsewhere since the item was read.

        A text that `is_whole` began as `as_written`, so a key or files that it lacks were removed.
        """
        home, kind = self._backend.home_of(item), kind or item.kind
        records = Records(home)
        if item.kind in STATEMENT_KINDS and kind in STATEMENT_KINDS:
            text, key, files = grammar.read_statement(written)
            if is_whole:
                key, files = key or "", files or ()
            with home.workspace.transaction():
                records.edit(item, text)
                return home.workspace.facts.relabel(item, kind=kind, key=key, files=files)
        if kind != item.kind:
            if item.is_global:
                raise Refused(f"A global record is a fact or a lesson, and cannot become a {kind}.")
            return Writing(home)._convert(item, kind, written)
        if kind == "plan":
            text, tasks = grammar.split_new_tasks(written, item.text)
            with home.workspace.transaction():
                if tasks:
                    home.workspace.plans.add_tasks(tasks, item)
                return records.edit(item, text)
        return records.edit(item, written)

    def _convert(self, item: Item, kind: str, written: str) -> Item:
        """Another store keeps that kind. The new item takes over tags, pin and links; the old goes to the trash."""
        records, links = Records(self._backend), Links(self._backend)
        # It changes nothing, but raises if someone else has.
        records.edit(item, item.text)
        if kind in STATEMENT_KINDS:
            [made] = self.add(kind, written)
        else:
            made = records.create(kind, written)
        if item.tags:
            made = records.tag(made, item.tags)
        if item.pinned:
            made = records.pin(made)
        for node in links.tree(item, depth=1).root.children:
            if node.item and node.link and node.item.id != made.id:
                source, target = (made, node.item) if node.outgoing else (node.item, made)
                links.link(source, target, node.relation, node.link.text)
        self._backend.store_of(item).forget(item, f"became a {kind}")
        return made
