"""The file that says an erasure is under way, so that the next command can finish one that was cut off.

It holds the text that is being erased, and so is the last thing that the erasure removes.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from earmark.errors import Busy, StoreError
from earmark.item import derived_id
from earmark.stores.base import EraseTarget
from earmark.system.files import make_private_folder, read_file, remove_leftovers, replace_file
from earmark.system.locks import locked
from earmark.system.paths import Paths

_MAX_BYTES = 1024 * 1024 * 1024


class PendingErasure(NamedTuple):
    cwd: str
    target: EraseTarget
    # How to remove the original, in words that `Removal` knows. Empty if that is up to a merge.
    original: list[str]


def pending_file(paths: Paths, project_root: Path) -> Path:
    return paths.pending_erasures / f"{derived_id(project_root)}.json"


def write_pending(path: Path, pending: PendingErasure) -> None:
    target = pending.target._asdict() | {"handoffs": dict(pending.target.handoffs)}
    make_private_folder(path.parent)
    replace_file(path, json.dumps([pending.cwd, target, pending.original], default=str).encode())


def remove_pending(path: Path) -> None:
    remove_leftovers(path)
    path.unlink(missing_ok=True)


def abandoned_erasures(paths: Paths) -> Iterator[PendingErasure]:
    """Those whose process has died. One that was killed before it had begun leaves nothing."""
    for name in sorted({path.name.partition(".")[0] for path in paths.pending_erasures.iterdir()}):
        path, pending = paths.pending_erasures / f"{name}.json", None
        with contextlib.suppress(Busy), locked(paths, path, wait=0):
            pending = _read(path)
            if pending is None:
                remove_pending(path)
        if pending:
            yield pending


def _read(path: Path) -> PendingErasure | None:
    try:
        cwd, fields, original = json.loads(read_file(path, _MAX_BYTES) or b"")
        target = EraseTarget(**fields)
    except (StoreError, ValueError, TypeError):
        return None
    return PendingErasure(cwd, target._replace(files=[Path(file) for file in target.files]), original)
