"""Finds the processes that a test has caused, by the scratch home in their environment."""

import contextlib
import os
import re
import subprocess
from pathlib import Path


def earmark_processes(subcommand="", *, parent=None):
    """Their ids, oldest first."""
    home = f" HOME={os.environ['HOME']} "
    return sorted(
        process
        for process, its_parent, words in _processes()
        if f"-m earmark_cli {subcommand}" in words and home in f"{words} " and parent in (None, its_parent)
    )


def _processes():
    """Each one's id, its parent's, and its command line followed by its environment."""
    if not Path("/proc/self/environ").exists():
        listing = subprocess.check_output(["ps", "-xEww", "-o", "pid=,ppid=,command="], errors="replace")
        for process, parent, words in re.findall(r"(?m)^ *(\d+) +(\d+) (.*)", listing):
            yield int(process), int(parent), words
        return
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (folder / "cmdline").read_bytes()
            if b"earmark_cli" in words:
                words += (folder / "environ").read_bytes()
                parent = (folder / "stat").read_text().rpartition(")")[2].split()[1]
                yield int(folder.name), int(parent), os.fsdecode(words).replace("\0", " ")
