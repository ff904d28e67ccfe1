"""What every store offers to the operations and to the search index."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from earmark import clock
from earmark.errors import Refused
from earmark.item import Item

# Stands where erased text stood, in a summary or in the index's copy of a message.
ERASED = "[erased]"


class Changes(NamedTuple):
    items: Sequence[Item]
    removed: Sequence[str] = ()
    # Whether `items` are all that there is, as opposed to what has changed.
    is_complete: bool = True
    problem: str | None = None


if TYPE_CHECKING:
    _Archive: TypeAlias = "IndexSource | None"
else:
    # A named tuple compiles a quoted annotation, and a process's first compiling is slow.
    _Archive = object


class IndexSource(NamedTuple):
    """A file whose items the search index holds."""

    # Unique on this machine; usually the file's path.
    name: str
    directory: Path
    # All that the items are read from. A model gets them only if it may use every one.
    files: Sequence[Path]
    # Changes whenever the items may have; empty when the file does not exist.
    stamp: Callable[[], str]
    # Given the stamp at which it was last read, if any.
    changes: Callable[[str], Changes]
    # A second file, indexed apart so that a change to the first does not cost reading it.
    archive: _Archive = None
    # Of an archive: whether a model may be told any of it unasked. If not, a briefing leaves it unread.
    has_pins: Callable[[], bool] = lambda: True


class EraseTarget(NamedTuple):
    """Everything by which the erase sequence finds the copies of what is being erased."""

    # The original, which its own store removes.
    item_id: str = ""
    # All that it says or once said. These are cut from summaries, and backups that hold them go.
    texts: Sequence[str] = ()
    # Every version of each session's handoff, which pi.md's session log repeats.
    handoffs: Mapping[str, Sequence[str]] = MappingProxyType({})
    # To be blanked in the index's copy of any message that holds them.
    passages: Sequence[str] = ()
    # Messages that leave the index for good, and the ids of their saved copies.
    message_ids: Sequence[str] = ()
    saved_ids: Sequence[str] = ()
    # What those messages say, where the caller knows. A handoff may repeat the start of one.
    message_texts: Sequence[str] = ()
    # Where it was said. Their projects' summaries and backups are searched as well as its own.
    directories: Sequence[str] = ()
    # Files that are emptied or deleted, so that all their backups go.
    files: Sequence[Path] = ()


class Event(NamedTuple):
    """One change. Two copies of a record were changed apart if each has an event that the other lacks."""

    id: str
    item: str
    kind: str
    action: str
    time: int
    revision: int
    author: str | None
    agent: str | None
    session: str | None
    branch: str | None
    reason: str | None
    # The fields that changed, with the values that they had.
    before: Mapping[str, Any]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"time": clock.to_iso(self.time), "before": dict(self.before)}


class Version(NamedTuple):
    event: Event
    # The item's text after the event; empty where that is not kept.
    text: str


class Store:
    """Methods take an item as it was read, and give it as it is afterwards.

    A store overrides what it can do, and inherits the refusal of the rest.
    """

    # Completes "It cannot be changed: ...".
    why_read_only = "earmark only reads it."

    def trash(self) -> list[Item]:
        """What can be restored. `details["trashed"]` says when each went."""
        return []

    def forget(self, item: Item, reason: str) -> None:
        raise self._read_only(item)

    def restore(self, item: Item) -> Item:
        """Takes an item of `trash`, or the item as it was before it was forgotten."""
        raise self._read_only(item)

    def erase_target(self, item: Item) -> EraseTarget:
        """Raises if the item cannot be erased, before anything has been."""
        raise self._read_only(item)

    def erase(self, item: Item) -> Sequence[str]:
        """Removes the original, live or in the trash. Returns any transcripts that still hold it."""
        raise self._read_only(item)

    def create(self, kind: str, text: str, *, source: str | None, plan: Item | None, key: str | None) -> Item:
        """`source` is the `link_id` of what it was made from."""
        raise Refused(f"A {kind} cannot be created.")

    def edit(self, item: Item, text: str) -> Item:
        """Raises Conflict if the text changed elsewhere since the item was read."""
        raise self._read_only(item)

    def mark(self, item: Item, action: str, **fields: Any) -> Item:
        """Changes what is known about the item, such as its tags or its pin."""
        raise self._read_only(item)

    def set_status(self, item: Item, status: str, reason: str) -> Item:
        raise Refused(f"A {item.kind} has no status to set; only plans, tasks and TODOs have.")

    def move(self, item: Item, offset: int) -> Item:
        raise Refused(f"A {item.kind} has no place in an order; only tasks and TODOs have.")

    def history(self, item: Item) -> list[Version]:
        """Newest first."""
        return []

    def link_id(self, item: Item) -> str | None:
        """The id by which links refer to the item. None if it has never had a link."""
        # A message's own id outlasts saving and unsaving it.
        return item.message_id or item.id

    def prepare_link(self, item: Item) -> str:
        """Like `link_id`, for a live item that is about to be linked."""
        return item.message_id or item.id

    def _read_only(self, item: Item) -> Refused:
        return Refused(f"The {item.kind} {item.short_id} cannot be changed: {self.why_read_only}")


def as_trashed(item: Item, time: int) -> Item:
    return item._replace(details={**item.details, "trashed": time})
