"""The remote that a person means, and the name that a project has there unless they give one."""

import contextlib
import os
import re
import unicodedata
from pathlib import Path

from earmark.backend import Backend
from earmark.errors import Refused, StoreError
from earmark.item import derived_id
from earmark.merge.sync_state import read_state, state_file
from earmark.system.project import find_project
from earmark.text.clean import without_credentials
from earmark.transfer.git_remote import GitFailed, run_git
from earmark.transfer.git_settings import absolute_address


def address_of(backend: Backend, remote: str) -> str:
    """A remote of the project's repository, a folder, or anything else that git takes."""
    if not remote.strip() or remote.startswith("-"):
        raise Refused(f"{remote!r} is no git remote. Give an address or a folder.")
    relative_to = backend.cwd
    if backend.project.git_dir:
        if re.fullmatch(r"[^/:]+", remote) and not os.path.isdir(backend.cwd / remote):
            _refuse_if_git_does(backend.project.checkout)
        with contextlib.suppress(GitFailed):
            named = os.fsdecode(run_git(backend.cwd, "remote", "get-url", "--", remote)).strip()
            pushed = run_git(backend.cwd, "config", "--default", named, "--get", f"remote.{remote}.pushurl")
            if (elsewhere := os.fsdecode(pushed).strip()) != named:
                raise Refused(
                    f"The remote {remote} is fetched from {without_credentials(named)} but pushed to "
                    f"{without_credentials(elsewhere)}. Give the address that you mean."
                )
            remote, relative_to = named, backend.project.checkout
    return absolute_address(remote, relative_to)


def _refuse_if_git_does(checkout: Path) -> None:
    """Or a repository that git will not open would pass for one without remotes or commits."""
    try:
        run_git(checkout, "rev-parse", "--git-dir")
    except GitFailed as error:
        raise Refused(
            f"git does not open the repository in {checkout}, so nothing was synced. Put that right, or give "
            f"the remote's address and --name. git says: {error}"
        ) from None


def default_name(backend: Backend, url: str) -> str:
    """The first commit is the same in every clone, wherever it lies and whatever its origin is called."""
    project = backend.project
    if project.common_dir and (project.common_dir / "shallow").exists():
        raise Refused(
            "This is a shallow clone, which lacks the first commit that identifies a project. "
            "Give --name, as `earmark sync` shows it on another machine."
        )
    if project.git_dir:
        _refuse_if_git_does(backend.project.checkout)
        with contextlib.suppress(GitFailed):
            first = run_git(backend.cwd, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
            return first.decode()[:12]
    name = _name_for_folder(project.root.name)
    _refuse_namesake(backend, url, name)
    return name


def _refuse_namesake(backend: Backend, url: str, name: str) -> None:
    """Two folders called `docs` are seldom one project, and a merge cannot be taken back."""
    roots = {Path(known.root) for known in backend.personal.directories()} - {backend.project.root}
    for root in sorted(filter(Path.is_dir, roots)):
        with contextlib.suppress(StoreError):
            other = read_state(state_file(backend.paths, find_project(root)))
            if other and (other.url, other.name) == (url, name):
                raise Refused(
                    f"{root} already syncs with this remote as {name}. Give this project another name "
                    f"with --name, or `--name {name}` if the two are one."
                )


def _name_for_folder(folder: str) -> str:
    plain = "-".join(re.findall("[A-Za-z0-9_]+", folder)).strip("_-")[:90] or "project"
    # Some file systems take accents apart.
    return plain if folder.isascii() else f"{plain}-{derived_id(unicodedata.normalize('NFC', folder))[:8]}"
