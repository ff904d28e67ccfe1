"""The laptop is a stranger's, who commits; the desktop is the user's clone."""

import pytest

from support.machines import clone, desktop, laptop  # noqa: F401
from support.world import git


@pytest.fixture
def pull(laptop, desktop):  # noqa: F811
    """Commits files by name, each with its content or a link's target, and pulls them."""

    def run(files):
        for name, content in files.items():
            path = laptop.cwd / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            elif content:
                path.symlink_to(content)
            git(laptop.cwd, "add", "--force", name)
        git(laptop.cwd, "commit", "-qm", "Share")
        git(desktop.cwd, "pull", "-q")

    return run
