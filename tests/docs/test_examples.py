"""Every `earmark` line in the manual's shell examples is run, in its page's order, by a real shell."""

import os
import re
from contextlib import closing
from pathlib import Path

import pytest

from earmark import clock
from support.meaning import write_model
from support.terminal import Terminal
from support.transcripts import ClaudeSession
from support.world import EARMARK, REPOSITORY, git, git_init

SOURCE = "def upload(pool):\n    return pool.connect(retries=3, timeout=upload_timeout)\n"
OPENS_THE_PICKER = re.compile(r"earmark(?: +#.*| --demo.*| pick .*| why .*)?")


def examples(page):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", page.read_text())
    return [line for block in blocks for line in block.splitlines() if line.startswith("earmark")]


PAGES = [page for page in (REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))) if examples(page)]


@pytest.fixture
def world(project, home, monkeypatch):
    """What the examples speak of: a conversation, its file, a remote, and agents that only exit."""
    git_init(project)
    (project / "src").mkdir()
    (project / "src/app.py").write_text(SOURCE)
    (project / "package.json").write_text("{}")
    session = ClaudeSession(
        project, session="3f9a1c2e-0000-4000-8000-000000000000", time=clock.now() - clock.HOUR
    )
    session.user("Why is the upload test flaky with the connection pool?")
    session.run("npm test", "Error: connect ECONNREFUSED", 1)
    session.edit(project / "src/app.py", "", SOURCE)
    session.assistant("SQLite in WAL mode needs a retry.")
    git(home, "init", "-q", "--bare", "memory.git")
    git(home, "config", "--global", f"url.{home}/.insteadOf", "git@host:you/")
    (home / "bin").mkdir()
    for agent in ("claude", "codex", "pi"):
        (home / "bin" / agent).write_text("#!/bin/sh\n")
        (home / "bin" / agent).chmod(0o755)
    folders = [str(home / "bin"), str(Path(EARMARK).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, world, project):
    # No example may need the network.
    offline = f"meaning on --model {write_model(project.parent / 'model')}"
    for line in (example.replace("meaning on", offline) for example in examples(page)):
        with closing(Terminal(["sh", "-c", line], cwd=project)) as terminal:
            if OPENS_THE_PICKER.fullmatch(line):
                terminal.wait_for("F1 help")
                terminal.press("ctrl+c")
            else:
                # Whatever it asks, the answer is yes.
                terminal.type("y\r" * 3)
            status = terminal.wait_exit()
        assert status in ((0, 130) if OPENS_THE_PICKER.fullmatch(line) else (0,)), (line, terminal.raw)
