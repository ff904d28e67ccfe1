"""One branch of a git remote, reached through a throwaway repository. The project's own is never written.

Each connection may cost the person a passphrase or a touch of a key, so nothing is asked twice.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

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
# git's reasons are told apart by their words.
_IN_ENGLISH = {"LANGUAGE": "en"}
_NO_SUCH_BRANCH = "not found in upstream"
_OTHER_HASH = "hash algorithm"
# By the length of a commit's id.
_HASH_FORMATS = {40: "sha1", 64: "sha256"}


class Setting(NamedTuple):
    key: str
    value: str


class GitFailed(EarmarkError):
    """The message is git's own."""


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
) -> bytes:
    """Git's output. It keeps the user's other GIT_ variables, which may be needed to reach a remote."""
    environment = {
        name: value for name, value in os.environ.items() if not re.fullmatch(_OF_A_REPOSITORY, name)
    }
    environment |= {**_IDENTITY, **_IN_ENGLISH, **(variables or {})}
    try:
        done = git.run(folder, arguments, environment=environment, stdin=stdin)
    except FileNotFoundError:
        raise Refused("Syncing needs git, which is not installed. Install it.") from None
    if done.status:
        lines = done.stderr.decode("utf-8", "replace").splitlines()
        message = " ".join(line for line in lines if not line.startswith("hint:"))
        raise GitFailed(preview(without_credentials(message), 600) or f"git {arguments[0]} was interrupted")
    return done.stdout


class Remote:
    """git runs in `folder`, from where a setting may name a key's file."""

    def __init__(
        self, url: str, name: str, repository: Path, folder: Path, settings: Sequence[Setting]
    ) -> None:
        self._url = url
        self._repository = repository
        self._folder = folder
        self._settings = settings
        self._branch = BRANCH_PREFIX + name
        # Every branch's commit, once they have been listed.
        self._listed: dict[str, str] | None = None
        self._fetched: str | None = None

    def choose(self, name: str) -> None:
        self._branch = BRANCH_PREFIX + name
        self._fetched = None

    def look_again(self) -> None:
        self._listed = self._fetched = None

    def names(self) -> list[str]:
        """Of the projects that the remote holds."""
        ours = (branch for branch in self._branches() if branch.startswith(BRANCH_PREFIX))
        return sorted(branch.removeprefix(BRANCH_PREFIX) for branch in ours)

    def fetch(self) -> str | None:
        """Fetches and returns only the latest commit: earlier ones may hold text that has since been erased.

        None if there is no such branch. It clones, since a clone takes on the remote's hash format.
        """
        if self._fetched or (self._listed is not None and self._branch not in self._listed):
            return self._fetched
        self._empty_repository()
        options = [
            "--quiet",
            "--bare",
            "--template=",
            "--no-local",
            "--depth=1",
            "--no-tags",
            "--branch",
            self._branch,
        ]
        command = ["clone", *options, *self._program("upload-pack"), "--", self._url, str(self._repository)]
        try:
            run_git(self._folder, *command, variables=self._variables())
        except GitFailed as error:
            if _NO_SUCH_BRANCH in str(error):
                return None
            raise self._unreadable(error) from None
        self._fetched = self._text("rev-parse", "HEAD")
        return self._fetched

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
        if parent:
            self._push(["-p", parent], contents, message)
            return
        # An empty remote shows its format only by refusing the other one.
        *guesses, last = self._possible_formats()
        for hash_format in guesses:
            try:
                self._push_first(hash_format, contents, message)
                return
            except GitFailed as error:
                if _OTHER_HASH not in str(error):
                    raise
        self._push_first(last, contents, message)

    def _push_first(self, hash_format: str, contents: Mapping[str, bytes], message: str) -> None:
        self._empty_repository()
        run_git(
            self._repository,
            "init",
            "--quiet",
            "--bare",
            "--template=",
            variables={"GIT_DEFAULT_HASH": hash_format},
        )
        self._push([], contents, message)

    def _push(self, parent_option: Sequence[str], contents: Mapping[str, bytes], message: str) -> None:
        listing = ""
        for name, content in contents.items():
            blob = self._text("hash-object", "-w", "--stdin", stdin=content)
            listing += f"100644 blob {blob}\t{name}\n"
        tree = self._text("mktree", stdin=listing.encode())
        commit = self._text("commit-tree", "--no-gpg-sign", *parent_option, "-m", message, tree)
        options = ["--quiet", "--no-verify", "--no-signed", *self._program("receive-pack")]
        self._git("push", *options, "--", self._url, f"{commit}:refs/heads/{self._branch}")

    def _branches(self) -> dict[str, str]:
        if self._listed is None:
            try:
                listing = self._git("ls-remote", "--heads", *self._program("upload-pack"), "--", self._url)
            except GitFailed as error:
                raise self._unreadable(error) from None
            lines = (
                line.partition("\trefs/heads/") for line in listing.decode("utf-8", "replace").splitlines()
            )
            self._listed = {branch: commit for commit, _, branch in lines}
        return self._listed

    def _possible_formats(self) -> list[str]:
        lengths = set(map(len, self._branches().values()))
        shown = [name for length, name in _HASH_FORMATS.items() if length in lengths]
        return shown or list(_HASH_FORMATS.values())

    def _unreadable(self, error: GitFailed) -> GitFailed:
        return GitFailed(
            f"{without_credentials(self._url)} cannot be read. Check the address and your access to it; "
            f"`git init --bare FOLDER` makes a new remote. git says: {error}"
        )

    def _program(self, name: str) -> list[str]:
        """The option that says where one of git's programs is on the other side, if a setting does."""
        path = dict(self._settings).get(f"earmark.{name}")
        return [f"--{name}={path}"] if path else []

    def _variables(self) -> dict[str, str]:
        """The settings go through the environment, since a command line would show a token to all."""
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        variables = {"GIT_CONFIG_COUNT": str(first + len(self._settings))}
        for number, (key, value) in enumerate(self._settings, first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables

    def _empty_repository(self) -> None:
        shutil.rmtree(self._repository, ignore_errors=True)
        make_private_folder(self._repository)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        options = (f"--git-dir={self._repository}", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
        return run_git(self._folder, *options, *arguments, stdin=stdin, variables=self._variables())

    def _text(self, *arguments: str, stdin: bytes = b"") -> str:
        return self._git(*arguments, stdin=stdin).decode().strip()


@contextmanager
def opened(
    url: str, name: str, repository: Path, folder: Path, settings: Sequence[Setting]
) -> Iterator[Remote]:
    """The repository goes afterwards, so that a purge has no git objects to chase."""
    shutil.rmtree(repository, ignore_errors=True)
    try:
        yield Remote(url, name, repository, folder, settings)
    finally:
        shutil.rmtree(repository, ignore_errors=True)
