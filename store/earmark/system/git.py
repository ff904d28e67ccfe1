"""Asking git a quick question about a folder, for what its files alone do not tell."""

import os
import subprocess
from pathlib import Path

_SECONDS = 5


def ask_git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes] | None:
    """None if git is missing or too slow."""
    # Inside a git hook, GIT_DIR and its kin would point git at another repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        return subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
