"""Running git."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

_QUESTION_SECONDS = 5


class GitResult(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


def run(
    folder: Path,
    arguments: Sequence[str],
    *,
    environment: Mapping[str, str],
    stdin: bytes = b"",
    timeout: float | None = None,
) -> GitResult:
    """Raises FileNotFoundError if git is missing, and TimeoutError if it is too slow."""
    import subprocess  # Slow to import, and a search or a hook seldom runs git.

    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired as error:
        raise TimeoutError(str(error)) from None
    return GitResult(status=done.returncode, stdout=done.stdout, stderr=done.stderr)


def ask_git(
    folder: Path, *arguments: str, stdin: bytes = b"", seconds: float = _QUESTION_SECONDS
) -> GitResult | None:
    """Asks a quick question about the folder's repository. None if git is missing or too slow."""
    # Inside a git hook, GIT_DIR and the like would point git at another repository.
    # GIT_CONFIG_ variables stay: a container may set safe.directory through them.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    command = ["-c", "core.fsmonitor=false", *arguments]
    try:
        return run(folder, command, environment=environment, stdin=stdin, timeout=seconds)
    except OSError:
        return None
