"""A handoff that is not stored is built from history whenever it is read. A change needs it stored."""

from earmark import undo
from earmark.backend import Backend
from earmark.item import Item
from earmark.stores.base import Store


def store_owed_handoffs(home: Backend, shown: Item | None = None) -> None:
    """Also before any erasure, since no handoff is built from what was said before one."""
    if home.is_global:
        return
    from earmark.context.handoffs import Handoffs  # Slow to load, and most changes do not need it.

    # It is no part of the change that happens to need it.
    with undo.recording(None):
        Handoffs(home).keep(shown if shown and shown.kind == "handoff" else None)


def store_last_handoff(home: Backend) -> None:
    """Even in a project that has no memory yet."""
    from earmark.context.handoffs import Handoffs

    store_owed_handoffs(home, Handoffs(home).last())


def store_if_owed(backend: Backend, item: Item) -> None:
    """It may write pi.md, so call it outside a transaction."""
    if item.kind == "handoff":
        store_owed_handoffs(backend.home_of(item), item)


def store_to_change(backend: Backend, item: Item) -> Store:
    """The item's store, which then holds it."""
    store_if_owed(backend, item)
    return backend.store_of(item)
