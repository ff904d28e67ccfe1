"""One branch of a git remote, reached through a throwaway repository. The project's own is never written."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import EarmarkError, Refused
from earmark.system import git
from earmark.system.files import make_private_folder
from earmark.text.clean import preview, without_credentials
from earmark.transfer.jsonl import MAX_BYTES

BRANCH_PREFIX = "earmark/"

# Inside a git hook, these would point git at the project's repository.
_OF_A_REPOSITORY = (
    r"GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE"
    r"|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH)"
)
_IDENTITY = {
    "GIT_AUTHOR_NAME": "earmark",
    "GIT_AUTHOR_EMAIL": "earmark@localhost",
    "GIT_COMMITTER_NAME": "earmark",
    "GIT_COMMITTER_EMAIL": "earmark@localhost",
}


class GitFailed(EarmarkError):
    """The message is git's own."""


def run_git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    """Git's output. It keeps the user's other GIT_ variables, which may be needed to reach a remote."""
    environment = {
        name: value for name, value in os.environ.items() if not re.fullmatch(_OF_A_REPOSITORY, name)
    }
    try:
        done = git.run(folder, arguments, environment=environment | _IDENTITY, stdin=stdin)
    except FileNotFoundError:
        raise Refused("Syncing needs git, which is not installed. Install it.") from None
    if done.status:
        lines = done.stderr.decode("utf-8", "replace").splitlines()
        message = " ".join(line for line in lines if not line.startswith("hint:"))
        raise GitFailed(preview(without_credentials(message), 600) or f"git {arguments[0]} was interrupted")
    return done.stdout


class Remote:
    def __init__(self, url: str, name: str, repository: Path) -> None:
        self._url = url
        self._repository = repository
        self.choose(name)

    def choose(self, name: str) -> None:
        self._ref = f"refs/heads/{BRANCH_PREFIX}{name}"

    def heads(self) -> dict[str, str]:
        """The commit of each project that the remote holds, by name."""
        prefix = f"refs/heads/{BRANCH_PREFIX}"
        listing = self._read_remote("ls-remote", "--", self._url, f"{prefix}*")
        commits = {}
        for line in listing.decode("utf-8", "replace").splitlines():
            commit, _, ref = line.partition("\t")
            if ref.startswith(prefix):
                commits[ref.removeprefix(prefix)] = commit
        return commits

    def fetch(self) -> str:
        """Fetches and returns only the latest commit: earlier ones may hold text that has since been erased."""
        self._read_remote("fetch", "--quiet", "--depth=1", "--no-tags", "--", self._url, self._ref)
        return self._text("rev-parse", "FETCH_HEAD")

    def read(self, commit: str, name: str) -> bytes | None:
        """The content of a file in the commit, or None if it has no such file."""
        try:
            size = int(self._text("cat-file", "-s", f"{commit}:{name}"))
        except GitFailed:
            return None
        if size > MAX_BYTES:
            raise Refused(f"The remote's {name} has {size:,} bytes, and the limit is {MAX_BYTES:,}.")
        return self._git("cat-file", "blob", f"{commit}:{name}")

    def push(self, parent: str | None, contents: Mapping[str, bytes], message: str) -> None:
        """Never forced, so it fails if another machine pushed since `parent`."""
        listing = ""
        for name, content in contents.items():
            blob = self._text("hash-object", "-w", "--stdin", stdin=content)
            listing += f"100644 blob {blob}\t{name}\n"
        tree = self._text("mktree", stdin=listing.encode())
        parent_option = ["-p", parent] if parent else []
        commit = self._text("commit-tree", "--no-gpg-sign", *parent_option, "-m", message, tree)
        self._git("push", "--quiet", "--no-verify", "--no-signed", "--", self._url, f"{commit}:{self._ref}")

    def _read_remote(self, *arguments: str) -> bytes:
        try:
            return self._git(*arguments)
        except GitFailed as error:
            raise GitFailed(
                f"{without_credentials(self._url)} cannot be read. Check the address and your access to it; "
                f"`git init --bare FOLDER` makes a new remote. git says: {error}"
            ) from None

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        options = ("--git-dir=.", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
        return run_git(self._repository, *options, *arguments, stdin=stdin)

    def _text(self, *arguments: str, stdin: bytes = b"") -> str:
        return self._git(*arguments, stdin=stdin).decode().strip()


@contextmanager
def opened(url: str, name: str, repository: Path) -> Iterator[Remote]:
    """The repository goes afterwards, so that a purge has no git objects to chase."""
    shutil.rmtree(repository, ignore_errors=True)
    make_private_folder(repository)
    try:
        run_git(repository, "init", "--quiet", "--bare", "--template=")
        yield Remote(url, name, repository)
    finally:
        shutil.rmtree(repository, ignore_errors=True)
