"""Taking changes back. Each store notes how to revert a write where it makes it, so no operation has to.

A recording belongs to its thread, as a transaction does: it gets that thread's writes to every project's
stores, and none that another thread makes meanwhile.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from earmark.errors import Conflict, NotFound

# Takes one write back. It raises Conflict rather than destroy what was changed since,
# and NotFound if there is nothing left to take back.
Revert = Callable[[], object]

_recorded: ContextVar[list[Revert] | None] = ContextVar("recorded", default=None)


class Undone(NamedTuple):
    reverted: int
    # Writes that stay, since someone has changed the same thing after them.
    conflicts: int


def note(revert: Revert) -> None:
    """Keeps nothing unless someone is recording."""
    if (reverts := _recorded.get()) is not None:
        reverts.append(revert)


@contextmanager
def recording(reverts: list[Revert] | None) -> Iterator[None]:
    """The writes in the block add to the list, even if it then fails. With None they are not recorded."""
    token = _recorded.set(reverts)
    try:
        yield
    finally:
        _recorded.reset(token)


def take_back(reverts: list[Revert]) -> Undone:
    """Empties the list, last first. After a failure it holds what can be tried again."""
    reverted = conflicts = 0
    while reverts:
        try:
            reverts[-1]()
            reverted += 1
        except Conflict:
            conflicts += 1
        except NotFound:
            pass
        reverts.pop()
    return Undone(reverted, conflicts)
