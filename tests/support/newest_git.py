"""A git that knows reftable and SHA-256, which many systems' own does not yet."""

import os
import re
import shutil
import subprocess

import pytest

from support.world import REPOSITORY

# `.ci/run` installs one here if it finds micromamba.
INSTALLED = REPOSITORY / ".tools/git/bin"
_FIRST_WITH_REFTABLE = (2, 45)


@pytest.fixture
def new_git(monkeypatch):
    """Puts it first on the PATH."""
    for program in filter(None, (shutil.which("git", path=INSTALLED), shutil.which("git"))):
        said = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
        if tuple(map(int, re.findall(r"\d+", said)[:2])) >= _FIRST_WITH_REFTABLE:
            monkeypatch.setenv("PATH", os.path.dirname(program), prepend=os.pathsep)
            return
    pytest.skip("no git 2.45 or newer is installed; .ci/run gets one with micromamba")
