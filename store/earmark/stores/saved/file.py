"""Loading, saving and deleting saved messages. A file that pi-recall would refuse is never overwritten."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence

from earmark.errors import Busy, NotFound, Refused, StoreError
from earmark.item import Item
from earmark.settings import Settings
from earmark.stores.saved.contents import RAISE_THE_LIMIT, Contents, Limits, joined, parse_contents
from earmark.stores.saved.lines import MAX_TEXT_BYTES, BadLine, Line, new_line, parse_line, text_bytes
from earmark.system import files
from earmark.system.paths import Paths

FILE_NAME = "pi-recall.jsonl"


class AlreadySaved(Refused):
    def __init__(self, item: Item) -> None:
        super().__init__(f"That message is already saved, as {item.short_id}.")
        self.item = item


class SavedFile:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._paths = paths
        self._settings = settings
        self.path = paths.pi_agent / FILE_NAME
        self._loaded: tuple[str, Contents] | None = None
        self._cancellations = 0

    @property
    def limits(self) -> Limits:
        return Limits.of(self._settings["saved.maxSaved"])

    def stamp(self) -> str:
        """Changes whenever `load` may give something else; empty when there is no file."""
        of_file = files.stamp(self.path)
        return f"{of_file}-{self.limits.size}-{self.limits.messages}" if of_file else ""

    def load(self) -> Contents:
        """Takes no lock, creates nothing and does not raise: what is wrong is in `problem`."""
        stamp = self.stamp()
        if self._loaded is None or self._loaded[0] != stamp:
            self._loaded = stamp, self._read()
        return self._loaded[1]

    def add(self, message: Item, entry: str) -> Item:
        """Saves a transcript's message, unaltered. `entry` is its id within its conversation."""
        if (size := text_bytes(message.text)) > MAX_TEXT_BYTES:
            raise Refused(
                f"That message has {size:,} bytes, and a saved one can have {MAX_TEXT_BYTES:,}. "
                "It can still be searched and quoted."
            )
        try:
            line = new_line(message, entry)
        except BadLine as error:
            raise Refused(f"That message cannot be saved: {error}.") from None
        with self.editing() as (lines, write):
            if twin := _twin_of(line, lines):
                raise AlreadySaved(twin.item)
            write([*lines, line])
        return line.item

    def remove(self, id: str, before_removal: Callable[[bytes], None] | None = None) -> bytes:
        """Returns the line, for `put_back`. `before_removal` gets it first, so a crash cannot lose it."""
        if self.stamp():
            with self.editing() as (lines, write):
                for line in lines:
                    if line.item.id == id:
                        if before_removal:
                            before_removal(line.raw)
                        write([other for other in lines if other is not line])
                        return line.raw
        raise NotFound(f"No saved message has the id {id}; it may have been deleted elsewhere.")

    def put_back(self, raw: bytes) -> Item:
        """Returns a removed line to its place. If its message is saved already, gives that one."""
        line = parse_line(raw)
        with self.editing() as (lines, write):
            if twin := _twin_of(line, lines):
                return twin.item
            write(with_line(lines, line))
        return line.item

    def cancel_waits(self) -> None:
        """Makes the calls that are waiting for the lock in other threads raise Cancelled."""
        self._cancellations += 1

    @contextlib.contextmanager
    def editing(
        self, *, despite_flaws: bool = False
    ) -> Iterator[tuple[Sequence[Line], Callable[[Sequence[Line]], None]]]:
        """Holds the lock, and gives the lines as they are now with the function that replaces them."""
        from earmark.stores.saved.lock import locked_with_pi_recall

        cancellations = self._cancellations
        files.make_private_folder(self.path.parent)
        with locked_with_pi_recall(
            self._paths, self.path, lambda: self._cancellations != cancellations
        ) as lock:
            stamp, contents = files.stamp(self.path), self._read(make_private=False)
            if contents.problem and not (despite_flaws and contents.flaws):
                raise StoreError(contents.problem)

            def check_undisturbed() -> None:
                if not lock.is_held() or files.stamp(self.path) != stamp:
                    raise Busy(
                        f"Another program got at {self.path} meanwhile. Nothing was changed; try again."
                    )

            def write(lines: Sequence[Line]) -> None:
                nonlocal stamp
                self._check_room(contents.lines, lines)
                content = joined(lines)
                try:
                    files.replace_file(self.path, content, before_publish=check_undisturbed)
                except OSError:
                    # If it failed after the rename, a write that undoes it must not take ours for another's.
                    if files.read_file(self.path, self.limits.size) == content:
                        stamp = files.stamp(self.path)
                    raise
                stamp = files.stamp(self.path)
                if not lock.is_held():
                    raise Busy(
                        f"Another program took over the lock on {self.path} while it was written. "
                        "Check whether your change is there."
                    )

            yield contents.lines, write

    def _check_room(self, before: Sequence[Line], after: Sequence[Line]) -> None:
        """Nothing is ever evicted or cut to make room."""
        limits = self.limits
        if len(after) > max(limits.messages, len(before)):
            limit = f"{limits.messages:,} saved messages"
        elif size_of(after) > max(limits.size, size_of(before)):
            limit = f"{limits.size:,} bytes"
        else:
            return
        raise Refused(
            f"{self.path} would pass its limit of {limit}. Delete some, or {RAISE_THE_LIMIT} "
            "(pi-recall stops reading the file past 200)."
        )

    def _read(self, *, make_private: bool = True) -> Contents:
        try:
            content = files.read_file(self.path, self.limits.size)
        except StoreError as error:
            return Contents(problem=str(error))
        if content is None:
            return Contents()
        if make_private:
            with contextlib.suppress(OSError):
                mode = os.lstat(self.path).st_mode
                if stat.S_ISREG(mode) and mode & 0o077:
                    os.chmod(self.path, files.PRIVATE_FILE)
        return parse_contents(self.path, content, self.limits)


def _twin_of(line: Line, lines: Sequence[Line]) -> Line | None:
    identities = set(line.identities)
    return next((other for other in lines if not identities.isdisjoint(other.identities)), None)


def with_line(lines: Sequence[Line], line: Line) -> list[Line]:
    """Puts the line after the last one that was saved no later."""
    place = len(lines)
    while place and lines[place - 1].item.details["saved_at"] > line.item.details["saved_at"]:
        place -= 1
    return [*lines[:place], line, *lines[place:]]


def size_of(lines: Sequence[Line]) -> int:
    return sum(len(line.raw) + 1 for line in lines)
