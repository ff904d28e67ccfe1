"""Finds the processes that a test has caused, by the scratch home in their environment."""

import contextlib
import os
from pathlib import Path

from support.world import lacking


def earmark_processes(subcommand="", *, parent=None):
    """Their ids, oldest first."""
    if not Path("/proc/self/environ").exists():
        lacking("this system has no /proc")
    home = f"HOME={os.environ['HOME']}".encode()
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"-m\0earmark_cli\0{subcommand}".encode() not in (folder / "cmdline").read_bytes():
                continue
            its_parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
            if parent in (None, its_parent) and home in (folder / "environ").read_bytes().split(b"\0"):
                found.append(int(folder.name))
    return sorted(found)
