"""Forgetting, restoring and erasing any item. What that means is up to the item's store."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from earmark import clock
from earmark.backend import Backend
from earmark.errors import EarmarkError, NotFound, Refused, explain
from earmark.item import Item
from earmark.kinds import HISTORY, NOTES, PROJECT_KINDS, RECORD_KINDS, kinds_in_store
from earmark.merge.sync_state import state_file
from earmark.operations.erase import erasing
from earmark.operations.lookup import Lookup
from earmark.operations.owed import store_last_handoff, store_owed_handoffs, store_to_change
from earmark.operations.pending_erasure import abandoned_erasures
from earmark.operations.remains import Erasure, what_remains
from earmark.operations.summaries import distinctive_lines
from earmark.stores.base import EraseTarget
from earmark.stores.notes.entries import read_entries
from earmark.stores.notes.store import NotesStore
from earmark.system.files import stamp

_FROM_TRANSCRIPTS = kinds_in_store(HISTORY)


class Removal:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def forget(self, item: Item, reason: str = "") -> None:
        """Unsaves a saved message, hides a transcript's, and moves anything else to the trash."""
        store_to_change(self._backend, item).forget(item, reason)
        self._backend.drop_vector(item)

    def forget_all(self, items: Sequence[Item]) -> int:
        """Returns how many had gone already."""
        # There may be thousands of messages, so they go in one write. A plan takes its tasks along.
        if messages := [item for item in items if item.kind in _FROM_TRANSCRIPTS]:
            self._backend.history.hide_messages(messages)
        plans = {item.id for item in items if item.kind == "plan"}
        others = [
            item
            for item in items
            if item.kind not in _FROM_TRANSCRIPTS and item.details.get("plan") not in plans
        ]
        gone = 0
        for item in self._last_first(others):
            try:
                self.forget(item)
            except NotFound:
                gone += 1
        return gone

    def _last_first(self, items: Sequence[Item]) -> list[Item]:
        """Removing an entry of pi.md takes those nested in it along, and gives its later twins other ids."""
        places: dict[str, tuple[int, int]] = {}
        for member in {item.details["file"]: item for item in items if item.store == NOTES}.values():
            file = self._backend.notes.holding(member).read()
            places |= {
                file.id_of(entry): (entry.number, entry.span.start) for entry in read_entries(file.document)
            }
        return sorted(items, key=lambda item: places.get(item.id, (0, 0)))[::-1]

    def hide_conversation(self, agent: str, session: str, forks: Sequence[str] = ()) -> Item:
        """Returns the item that stands for it and these forks in the trash. Its saved messages stay."""
        return self._backend.history.hide_conversation(agent, session, forks)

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
        home = self._backend.home_of(item)
        store_owed_handoffs(home, item)
        store = home.store_named(item.store)
        target = store.erase_target(item)
        with erasing(home, target, ["item", item.pack()]) as transcripts:
            transcripts.update(store.erase(item))
        return what_remains(home, target, transcripts)

    def clear(self) -> Erasure:
        """Erases this project's records, links, trash and history. pi.md loses only what it copied of them."""
        # The database notes the time of a clear, which keeps history from giving the same handoff again.
        store_last_handoff(self._backend)
        workspace, target = self._backend.workspace, self._backend.workspace.clear_target()
        with erasing(self._backend, target, ["records", str(clock.now())]) as transcripts:
            count = workspace.clear()
        return what_remains(self._backend, target, transcripts)._replace(erased=count)

    def erase_notes(self) -> Erasure:
        """Deletes this directory's notes file, and every copy that we made of it."""
        backend = self._backend
        store_owed_handoffs(backend)
        target = NotesStore(backend.notes).file_target()
        with erasing(backend, target, ["notes", stamp(target.files[0])]) as transcripts:
            _erase_notes_file(backend)
        return what_remains(backend, target, transcripts)

    def finish_interrupted(self) -> list[str]:
        """Finishes the erasures of processes that died, and gives what the person should hear."""
        problems = []
        for cwd, target, original in abandoned_erasures(self._backend.paths):
            home = self._backend.at(Path(cwd))
            try:
                with erasing(home, target, original, is_resumed=True), contextlib.suppress(NotFound):
                    if home.cwd.is_dir():
                        _erase_original(home, target, original)
                    else:
                        problems.append(
                            f"A purge in {cwd} was cut short, and that folder is gone. "
                            "If you moved it, check that the item is gone there too."
                        )
            except (EarmarkError, OSError) as error:
                problems.append(f"A purge in {cwd} was cut short and could not be finished: {explain(error)}")
        return problems


def _erase_original(home: Backend, target: EraseTarget, original: Sequence[str]) -> None:
    """It may have gone already."""
    match original:
        case ["item", packed]:
            item = Item.unpack(packed)
            if item.kind not in PROJECT_KINDS or _is_unchanged(home, item):
                home.store_named(item.store).erase(item)
        case ["records", started]:
            _finish_clear(home, int(started))
        # Notes that someone has written since are not the ones that were meant.
        case ["notes", version] if stamp(target.files[0]) == version:
            _erase_notes_file(home)


def _finish_clear(home: Backend, started: int) -> None:
    times = [item.time or 0 for item in home.workspace.newest(RECORD_KINDS, -1)]
    # Cutting the log's copies counts as an erasure too, so only the records show that the clear itself is done.
    if home.workspace.last_erasure() >= started and all(time > started for time in times):
        return
    # A session that was already running may have stored something since.
    if any(time > started for time in times):
        raise Refused("Records were added since. Run `earmark record clear` again.")
    home.workspace.clear()


def _is_unchanged(home: Backend, item: Item) -> bool:
    """A section of pi.md has the same id when it is written anew."""
    present = Lookup(home).item(item.id, or_forgotten=True)
    if present.text != item.text and any(line in present.text for line in distinctive_lines([item.text])):
        raise Refused(f"The {item.kind} {item.short_id} was changed since. Purge it again.")
    return present.text == item.text


def _erase_notes_file(home: Backend) -> None:
    NotesStore(home.notes).erase_file(is_synced=state_file(home.paths, home.project).exists())
