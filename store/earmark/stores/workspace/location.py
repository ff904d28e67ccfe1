"""Where a project's database lies, and keeping it out of git."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from earmark.errors import EarmarkError, StoreError
from earmark.item import derived_id
from earmark.options import OPTIONS
from earmark.policy import FilePolicy, is_place_for_memory
from earmark.settings import Settings
from earmark.system import ignore_rules
from earmark.system.database import connect_to_look
from earmark.system.files import make_private_folder
from earmark.system.paths import Paths
from earmark.system.project import Project, find_project
from earmark.system.tracked import is_tracked

SETTING = "workspace.dbPath"
_OWNERS_WAIT_SECONDS = 5.0


def database_path(paths: Paths, settings: Settings, project: Project) -> Path:
    wanted = settings[SETTING].strip() or OPTIONS[SETTING].default
    if not wanted.startswith("~"):
        wanted = str(project.root / wanted)
    path = paths.expand(wanted)
    if not _is_shared_setting(settings):
        return path
    # Every project reads this setting. The first one to write gets the file, each other one a sibling.
    sibling = path.with_stem(f"{path.stem}-{project.id()[:8]}")
    if sibling.exists():
        return sibling
    owners = _owners(path)
    if owners and owners.isdisjoint(identities(project)):
        return sibling
    return path


def identities(project: Project) -> set[str]:
    """The ids by which a database knows its project. One is enough, since a folder may move or gain git."""
    return {derived_id(name) for name in (project.fingerprint(), project.root) if name}


def refuse_escape(path: Path, settings: Settings, project: Project) -> None:
    """A symbolic link must not lead to another project's memory, to any file of the user's, or into .git."""
    if settings.values[SETTING].origin == settings.user_file:
        return
    if not is_place_for_memory(os.path.relpath(os.path.realpath(path), os.path.realpath(project.root))):
        raise StoreError(
            f"{path} leads out of the project's files through a symbolic link. Remove the link, "
            f"or set {SETTING} in {settings.user_file}."
        )


def keep_out_of_git(paths: Paths, path: Path, policy: FilePolicy) -> None:
    """Ignores a new database by name, since other programs may keep files in the same folder.

    The rule beside it holds before there is a repository, and wherever the folder is moved.
    """
    make_private_folder(path.parent)
    ignore_file, rule = path.with_name(".gitignore"), b"/" + ignore_rules.pattern_of(path.name) + b"*"
    is_the_repositorys = os.path.lexists(path.with_name(".git"))
    if not is_the_repositorys and not is_tracked(ignore_file):
        if not os.path.lexists(ignore_file):
            ignore_rules.append_rules(ignore_file, [b"# earmark's memory is private", b"/.gitignore*", rule])
        elif {rule, b"*"}.isdisjoint(ignore_rules.read_rules(ignore_file)):
            ignore_rules.append_rules(ignore_file, [rule])
    check_rules(paths, path, policy)


def check_rules(paths: Paths, path: Path, policy: FilePolicy) -> None:
    """Before each write, since a pull may have brought a rule that lets git take the database."""
    path = Path(os.path.realpath(path.parent), path.name)
    if find_project(path.parent).git_dir is None or is_tracked(path):
        return
    # An agent's sandbox may keep .git read-only.
    with suppress(EarmarkError, OSError):
        exclude_database(paths, path)
    for file in (path, Path(f"{path}-journal"), Path(f"{path}-wal")):
        exception = policy.accepted_exception(file)
        if exception and not exception.names(file):
            ignore_rules.overrule(paths, exception, ignore_rules.pattern_of(path.name) + b"*")


def exclude_database(paths: Paths, path: Path) -> None:
    """A pull may replace the rule beside the database, and a stash may take it."""
    path = Path(os.path.realpath(path.parent), path.name)
    project = find_project(path.parent)
    if project.git_dir and not is_tracked(path):
        pattern = ignore_rules.pattern_of(path.relative_to(project.checkout).as_posix())
        ignore_rules.exclude(paths, project, [b"/" + pattern + b"*"])


def _is_shared_setting(settings: Settings) -> bool:
    """Whether the setting leads out of the project, so that other projects may get the same path."""
    return os.path.normpath(str(settings[SETTING]).strip()).startswith(("/", "~", ".."))


def _owners(path: Path) -> set[str]:
    """The identities of the project that made the database; empty if they cannot be read."""
    try:
        with closing(connect_to_look(path, wait=_OWNERS_WAIT_SECONDS)) as connection:
            row = connection.execute("SELECT value FROM meta WHERE name = 'project'").fetchone()
    except sqlite3.Error:
        return set()
    if row is None:
        return set()
    return set(row[0].split())
