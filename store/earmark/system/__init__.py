"""The operating system: paths, files, locks, SQLite and git. Doors import these names from here."""

from earmark.system.files import (
    PRIVATE_FILE,
    create_private,
    decode,
    make_private_folder,
    read_file,
    replace_file,
    stamp,
)
from earmark.system.paths import Paths

__all__ = [
    "PRIVATE_FILE",
    "Paths",
    "create_private",
    "decode",
    "make_private_folder",
    "read_file",
    "replace_file",
    "stamp",
]
