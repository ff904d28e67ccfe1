"""Backing up notes that an editor or punched-memory changed. Our own writes back themselves up."""

import contextlib
from pathlib import Path

from earmark.disk.backups import Backups
from earmark.disk.locks import locked
from earmark.disk.paths import Paths
from earmark.disk.project import find_project
from earmark.disk.tracked import is_tracked
from earmark.errors import EarmarkError
from earmark.notes.page import read_pages


def back_up_notes(paths: Paths, path: Path) -> None:
    """Call it on noticing a change. It neither waits nor raises."""
    with contextlib.suppress(EarmarkError, OSError):
        backups = Backups(paths, find_project(path.parent))
        if is_tracked(path) or all(
            page.is_blank or backups.holds(page.path, page.content) for page in read_pages(path)
        ):
            return
        # With the writers' lock, so that text which is being erased right now is not copied again.
        with locked(paths, path, wait=0):
            for page in read_pages(path):
                if page.content and not page.is_blank:
                    backups.keep_text(page.path, page.content, page.front_matter.get("created"))
