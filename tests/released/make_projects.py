"""Has a released earmark write projects.txt: a home whose folders it took for other projects than they are.

    python tests/released/make_projects.py PATH_OF_EARMARK

The committed one was written by 48e20f1 and must stay as it is. All its content is invented.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from released import homes
from support.projects import add_submodule
from support.world import git, git_init


def make_repositories(home):
    """git's own files are not in the fixture."""
    git_init(home)
    module = add_submodule(git_init(home / "orchard"), "press")
    git(module, "worktree", "add", "-q", home / "press-tree")


def main(program):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()

        def run(folder, *arguments):
            (home / folder).mkdir(exist_ok=True)
            variables = {"HOME": str(home), "PATH": os.environ["PATH"]}
            subprocess.run([program, *arguments], cwd=home / folder, env=variables, check=True)

        make_repositories(home)
        run(".", "remember", "The shell is fish.")
        run("client-a", "remember", "--pin", "Client A pays late.")
        run("client-a", "todo", "add", "Send client A the bill")
        run("client-b", "remember", "--pin", "Client B pays early.")
        run("orchard", "remember", "The orchard has pears.")
        run("orchard/press", "remember", "The press holds 40 litres.")
        run("press-tree", "remember", "The press leaks.")
        in_git = "orchard/.git/modules/press/.pi"
        (home / in_git).rename(home / "in-git")
        for marker in list(home.rglob(".git")):
            if marker.is_dir():
                shutil.rmtree(marker)
            else:
                marker.unlink()
        (home / "orchard/.gitmodules").unlink()
        shutil.rmtree(home / ".local/share/earmark/backups")
        Path(__file__).with_name("projects.txt").write_text(homes.pack(home))


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]))
