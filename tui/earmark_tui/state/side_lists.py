"""The lists that open over the first screen: links, history, the trash, and what the model is told."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from earmark import clock
from earmark.item import Item
from earmark.present import describe
from earmark.search.query import Query
from earmark.text import _, preview
from earmark_tui import wording
from earmark_tui.display_kinds import BRIEFING, MISSING
from earmark_tui.state.browser import browser_of
from earmark_tui.state.field import Field
from earmark_tui.state.listing import Listing, Page, Row
from earmark_tui.state.picker import Picker
from earmark_tui.state.screen import identity

if TYPE_CHECKING:
    from earmark.memory import Node, Tree

_TREE_DEPTH = 3


class LinkTree(Listing):
    hints = ("open", "walk", "link", "unlink", "mermaid", "more", "back")
    has_long_rows = True

    def __init__(self, picker: Picker, root: Item) -> None:
        super().__init__(picker, _("Links"))
        self.root = root

    def tree(self) -> "Tree":
        memory = self.picker.memory
        return memory.links.tree(memory.lookup.item(identity(self.root)), _TREE_DEPTH)

    def fetch(self) -> Callable[[], Page]:
        key = self.picker.key("link")

        def read() -> Page:
            tree = self.tree()
            remark = "" if tree.root.children else _("No links yet. {key} makes one.", key=key)
            rows = [Row(tree.root.item or self.root, remark=remark), *_branches(tree.root, "")]
            return Page(
                rows, summary=_("links: {count}", count=f"{len(rows) - 1}{'' if tree.complete else '+'}")
            )

        return read


def _branches(parent: "Node", indent: str) -> Iterator[Row]:
    for node in parent.children:
        is_last = node is parent.children[-1]
        item = node.item or Item(node.id, MISSING, _("This no longer exists."))
        words = node.relation.replace("_", " ")
        relation = f"{words} →" if node.outgoing else f"← {words}"
        remark = node.link.text if node.link else ""
        yield Row(item, indent + ("└─ " if is_last else "├─ "), relation, remark=remark, link=node.link)
        yield from _branches(node, indent + ("   " if is_last else "│  "))


class LinkTarget(Listing):
    """A search for the other end of a new link."""

    hints = ("accept", "back")
    is_live = False
    field: Field

    def __init__(self, picker: Picker, source: Item, chosen: Callable[[Item], None]) -> None:
        super().__init__(picker, _("Link “{text}” to…", text=preview(source.text, 40)), Field())
        self._source = source
        self._chosen = chosen

    def field_label(self) -> str:
        return _("Search:")

    def fetch(self) -> Callable[[], Page]:
        scope = browser_of(self.picker).scope
        query = Query(self.field.text, "all" if scope == "all" else "project", limit=self.limit)

        def read() -> Page:
            found = self.picker.memory.search.find(query)
            return Page(
                [Row(item) for item in found.items if item.id != self._source.id], found.complete, found.marks
            )

        return read

    def empty_text(self) -> str:
        return _("No matches here.")

    def accept(self) -> None:
        if self.current:
            self.picker.close()
            self._chosen(self.current)


class Versions(Listing):
    hints = ("restore-version", "open", "copy", "back")
    is_live = False

    def __init__(self, picker: Picker, item: Item) -> None:
        super().__init__(picker, _("History of “{text}”", text=preview(item.text, 40)))
        self.record = item

    @property
    def shows_kinds(self) -> bool:
        return False

    def fetch(self) -> Callable[[], Page]:
        def read() -> Page:
            # An undo may have changed it. Restoring fails if it has changed since this list was read.
            self.record = self.picker.memory.lookup.item(self.record.id)
            rows = []
            for event, text in self.picker.memory.records.history(self.record):
                version = Item(
                    event.id,
                    self.record.kind,
                    text or "…",
                    event.time,
                    author=event.author,
                    branch=event.branch,
                    details={"is_kept": bool(text)},
                )
                action = describe.word(event.action)
                remark = describe.joined(action, clock.to_local(event.time), event.agent, event.reason)
                rows.append(Row(version, relation=action, remark=remark))
            return Page(rows)

        return read

    def empty_text(self) -> str:
        return _("No changes are recorded for this.")


class Trash(Listing):
    hints = ("restore", "erase", "open", "back")
    is_live = False

    def __init__(self, picker: Picker) -> None:
        super().__init__(picker, _("Trash"))

    def fetch(self) -> Callable[[], Page]:
        return lambda: Page([_trashed_row(item) for item in self.picker.memory.removal.trash()])

    def empty_text(self) -> str:
        return "\n".join(
            [_("The trash is empty."), _("What you unsave, delete or hide can be restored from here.")]
        )


def _trashed_row(item: Item) -> Row:
    remark = describe.joined(
        _("deleted"), wording.ago(item.details["trashed"]), item.details.get("trash_reason")
    )
    # A link has no text but its note.
    caption = describe.joined(describe.word("link"), item.details["relation"]) if item.kind == "link" else ""
    return Row(item, remark=remark, caption=caption)


class AgentView(Listing):
    """What a new session's model would be told for the typed prompt."""

    hints = ("open", "pin", "delete", "edit", "more", "back")
    has_long_rows = True
    field: Field

    def __init__(self, picker: Picker) -> None:
        super().__init__(picker, _("What the model is told"), Field())

    def field_label(self) -> str:
        return _("Prompt:")

    def fetch(self) -> Callable[[], Page]:
        prompt = self.field.text

        def read() -> Page:
            told = self.picker.memory.context.preview(prompt)
            parts = {
                _("briefing"): told.briefing.entries,
                _("recall"): told.recall.entries,
                _("left out"): told.left_out,
                _("at a tool call"): self.picker.memory.told_at_calls(told),
            }
            rows = [
                Row(entry.item, relation=part, figure=wording.size_of(entry.line), remark=entry.reason)
                for part, entries in parts.items()
                for entry in entries
            ]
            if told.text:
                exact = Item("told", BRIEFING, told.text)
                rows.insert(0, Row(exact, caption=_("The exact text"), figure=wording.size_of(told.text)))
            used = _("{used} of {budget} characters", used=f"{len(told.text):,}", budget=f"{told.budget:,}")
            return Page(rows, summary=used)

        return read

    def empty_text(self) -> str:
        return "\n".join(
            [
                _("The model is told nothing."),
                _("Type a prompt to see what it would recall. Pinned records are always told."),
            ]
        )
