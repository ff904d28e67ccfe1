"""The programs that earmark is measured beside. What is missing is installed into the benchmarks' cache."""

import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

_FAST_RESUME = "2.14.0"


class Unavailable(Exception):
    """A benchmark lacks something that it needs. The others still run."""


class Peers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Of those that were used.
        self.versions: list[str] = []

    @cached_property
    def fzf(self) -> str:
        """conda-forge's if it can be had, since recent releases are faster than those of most systems."""
        prefix = self._folder / "fzf"
        program = str(prefix / "bin/fzf")
        if not os.path.exists(program) and shutil.which("micromamba"):
            root = self._folder / "mamba"
            _install("micromamba", "create", "-qy", "-r", root, "-p", prefix, "-c", "conda-forge", "fzf")
        found = shutil.which(program) or shutil.which("fzf") or self._from_debian("fzf")
        if not found:
            raise Unavailable("fzf could not be installed. Put it on the PATH.")
        version = subprocess.run([found, "--version"], capture_output=True, text=True).stdout.split()[0]
        self.versions.append(f"fzf {version}")
        return found

    @cached_property
    def fast_resume(self) -> str:
        target = self._folder / f"fast-resume-{_FAST_RESUME}"
        if not target.exists():
            _install(
                sys.executable, "-m", "pip", "install", "-q", "-t", target, f"fast-resume=={_FAST_RESUME}"
            )
        if not (target / "bin/fr").exists():
            raise Unavailable("pip could not install fast-resume.")
        self.versions.append(f"fast-resume {_FAST_RESUME}")
        return str(target / "bin/fr")

    def _from_debian(self, name: str) -> str | None:
        """Unpacks the package without installing it, which needs no privileges."""
        folder = self._folder / f"{name}-debian"
        if not (folder / "usr").exists() and shutil.which("apt-get"):
            folder.mkdir(parents=True, exist_ok=True)
            _install("apt-get", "download", name, cwd=folder)
            for package in folder.glob("*.deb"):
                _install("dpkg", "--extract", package, folder)
        return shutil.which(str(folder / "usr/bin" / name))


def _install(*command: object, cwd: Path | None = None) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, stdin=subprocess.DEVNULL, stdout=sys.stderr)
