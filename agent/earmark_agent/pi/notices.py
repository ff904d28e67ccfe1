"""Remembers which one-time notices this user has had."""

import os

from earmark.item import derived_id
from earmark.system import PRIVATE_FILE, Paths, make_private_folder


def is_first_time(paths: Paths, notice: str) -> bool:
    """True once for each text, whichever process asks; and every time if that cannot be recorded."""
    marker = paths.data / "notices" / derived_id(notice)
    try:
        make_private_folder(marker.parent)
        os.close(os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE_FILE))
    except OSError:
        return not marker.exists()
    return True
