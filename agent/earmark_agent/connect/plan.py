"""What an installer would change, so that showing, `--dry-run` and repeating work alike for every agent."""

import contextlib
import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from earmark.errors import Conflict
from earmark.system import PRIVATE_FILE, make_private_folder, read_file, replace_file

MAX_FILE_BYTES = 64 * 1024 * 1024


class Change(NamedTuple):
    path: Path
    # None where there is no file.
    before: bytes | None
    after: bytes | None
    # What the file gains or loses, such as "the extension"; a line for each thing.
    subject: str
    # Ours alone, so its folder goes when that is left empty.
    is_ours: bool = False


class Plan(NamedTuple):
    changes: Sequence[Change] = ()
    # What the user should know or do next.
    notes: Sequence[str] = ()
    # For each file that was left alone: why, and the lines to add or remove by hand.
    by_hand: Sequence[str] = ()

    @property
    def pending(self) -> list[Change]:
        return [change for change in self.changes if change.before != change.after]


def current_content(path: Path) -> bytes | None:
    return read_file(path, MAX_FILE_BYTES, follow_symlink=True)


class OwnFiles(NamedTuple):
    """Files that are ours alone. They are removed in the reverse order of writing."""

    folder: Path
    # By their paths below the folder.
    contents: Mapping[str, bytes]
    subject: str

    def plan(self, *, adding: bool) -> Plan:
        changes = []
        for name, content in self.contents.items():
            path = self.folder / name
            after = content if adding else None
            changes.append(
                Change(path, before=current_content(path), after=after, subject=self.subject, is_ours=True)
            )
        if not adding:
            changes.reverse()
        return Plan(changes)


def apply(change: Change) -> None:
    # Configuration is often a link into a dotfiles repository: write through the link.
    target = Path(os.path.realpath(change.path))

    def refuse_if_changed() -> None:
        if current_content(change.path) != change.before:
            raise Conflict(f"{change.path} changed meanwhile and was left alone. Run the command again.")

    if change.after is None:
        refuse_if_changed()
        change.path.unlink()
        if change.is_ours:
            with contextlib.suppress(OSError):
                change.path.parent.rmdir()
        return
    make_private_folder(target.parent)
    mode = PRIVATE_FILE if change.before is None else stat.S_IMODE(target.stat().st_mode)
    replace_file(target, change.after, mode=mode, before_publish=refuse_if_changed)
