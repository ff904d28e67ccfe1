"""Reading a .gitignore file, and adding rules to it without changing what it holds."""

import stat
from collections.abc import Sequence
from pathlib import Path

from earmark.system.files import PRIVATE_FILE, read_file, replace_file

_MAX_BYTES = 1024 * 1024


def read_rules(ignore_file: Path) -> bytes:
    """Empty if there is no such file."""
    return read_file(ignore_file, _MAX_BYTES) or b""


def append_rules(
    ignore_file: Path, lines: Sequence[bytes], *, after_blank_line: bool = False, new_mode: int = PRIVATE_FILE
) -> None:
    """An existing file keeps its line ends and its mode; a missing one is made with `new_mode`."""
    content = read_rules(ignore_file)
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    if content and not content.endswith(b"\n"):
        content += newline
    if content and after_blank_line:
        content += newline
    content += b"".join(line + newline for line in lines)
    mode = stat.S_IMODE(ignore_file.stat().st_mode) if ignore_file.exists() else new_mode
    replace_file(ignore_file, content, mode=mode)
