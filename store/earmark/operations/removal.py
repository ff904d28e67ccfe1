"""Forgetting, restoring and erasing any item. What that means is up to the item's store."""

from collections.abc import Sequence
from pathlib import Path

from earmark.backend import Backend
from earmark.item import Item
from earmark.merge.sync_state import state_file
from earmark.operations.erase import erasing
from earmark.operations.lookup import Lookup
from earmark.operations.owed import store_owed_handoffs, store_to_change
from earmark.operations.remains import Erasure, what_remains
from earmark.stores.notes.store import NotesStore


class Removal:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def forget(self, item: Item, reason: str = "") -> None:
        """Unsaves a saved message, hides a transcript's, and moves anything else to the trash."""
        store_to_change(self._backend, item).forget(item, reason)

    def hide_messages(self, messages: Sequence[Item]) -> None:
        """With one write, however many they are."""
        self._backend.personal.hide("message", *(message.id for message in messages))

    def unhide_messages(self, messages: Sequence[Item]) -> None:
        self._backend.personal.unhide("message", *(message.id for message in messages))

    def hide_conversation(self, agent: str, session: str) -> Item:
        """Returns the item that stands for it in the trash. Its saved messages stay."""
        return self._backend.history.hide_conversation(agent, session)

    def hide_directory(self, directory: Path | str) -> Item:
        """Hides the conversations held in it and below it, later ones too."""
        return self._backend.history.hide_directory(self._backend.cwd / directory)

    def trash(self) -> list[Item]:
        return Lookup(self._backend).trash()

    def restore(self, item: Item) -> Item:
        """Undoes `forget`, given the item as it was before or as the trash lists it."""
        return self._backend.store_of(item).restore(item)

    def purge(self, item: Item) -> Erasure:
        """Leaves the text in none of our files. The item may be live or in the trash."""
        store_owed_handoffs(self._backend.home_of(item))
        home, store = self._backend.home_of(item), self._backend.store_of(item)
        target = store.erase_target(item)
        with erasing(home, target) as transcripts:
            transcripts.update(store.erase(item))
        return what_remains(home, target, transcripts)

    def clear(self) -> Erasure:
        """Erases this project's records, links, trash and history. pi.md loses only what it copied of them."""
        store_owed_handoffs(self._backend)
        workspace, target = self._backend.workspace, self._backend.workspace.clear_target()
        with erasing(self._backend, target) as transcripts:
            count = workspace.clear()
        return what_remains(self._backend, target, transcripts)._replace(erased=count)

    def erase_notes(self) -> Erasure:
        """Deletes this directory's notes file, and every copy that we made of it."""
        store_owed_handoffs(self._backend)
        backend, store = self._backend, NotesStore(self._backend.notes)
        target = store.file_target()
        with erasing(backend, target) as transcripts:
            store.erase_file(is_synced=state_file(backend.paths, backend.project).exists())
        return what_remains(backend, target, transcripts)
