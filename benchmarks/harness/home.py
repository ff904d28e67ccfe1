"""A scratch home with a cleared environment, in which earmark and its peers run."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from earmark.memory import Memory
from earmark.system.paths import Paths

EARMARK = str(Path(sys.executable).parent / "earmark")


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.paths = Paths.inside(path)
        self.cwd = path / "work/app"
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.environment = {
            "HOME": str(path),
            "PATH": os.pathsep.join([str(Path(EARMARK).parent), os.environ["PATH"]]),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TZ": "UTC",
        }

    def memory(self) -> Memory:
        """The library, as every door opens it."""
        return Memory(self.cwd, paths=self.paths)

    def run(self, *command: object, stdin: bytes | Path = b"") -> str:
        """Returns its output. Status 1 is no failure: for earmark and fzf it means that nothing was found."""
        words = list(map(str, command))
        options: dict[str, Any] = {"cwd": self.cwd, "env": self.environment, "capture_output": True}
        if isinstance(stdin, Path):
            with stdin.open("rb") as file:
                done = subprocess.run(words, stdin=file, **options)
        else:
            done = subprocess.run(words, input=stdin, **options)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{words} ended with status {done.returncode}: {done.stderr.decode()}")
        return str(done.stdout.decode())

    def earmark(self, *arguments: object, stdin: bytes = b"") -> str:
        return self.run(EARMARK, *arguments, stdin=stdin)
