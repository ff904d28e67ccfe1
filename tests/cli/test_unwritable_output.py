import os
import subprocess

import pytest

from support.doors import run
from support.world import EARMARK

FULL = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")


@pytest.mark.parametrize("command", ["status", "export", "search shed"])
@pytest.mark.parametrize(
    ("redirection", "cause"), [(">&-", "closed"), pytest.param(">/dev/full", "No space", marks=FULL)]
)
def test_output_that_cannot_be_written_gets_one_clear_line(command, redirection, cause):
    run("remember", "The shed is green")

    done = subprocess.run(
        ["sh", "-c", f'"$0" {command} {redirection}', EARMARK], capture_output=True, text=True
    )

    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and "Standard output cannot be written" in line and cause in line
