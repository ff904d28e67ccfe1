"""Remembers which one-time notices this user has had."""

from earmark.item import derived_id
from earmark.system import Paths, create_private, make_private_folder


def is_first_time(paths: Paths, notice: str) -> bool:
    """True once for each text, whichever process asks; and every time if that cannot be recorded."""
    marker = paths.data / "notices" / derived_id(notice)
    try:
        make_private_folder(marker.parent)
        create_private(marker).close()
    except OSError:
        return not marker.exists()
    return True
