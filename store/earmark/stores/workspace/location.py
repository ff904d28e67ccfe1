"""Where a project's database lies, and keeping it out of git."""

import os
import sqlite3
import time
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from earmark.errors import EarmarkError, StoreError
from earmark.item import derived_id
from earmark.policy import FilePolicy, is_place_for_memory
from earmark.settings import Settings
from earmark.system import files, ignore_rules
from earmark.system.database import connect_to_look, has_content
from earmark.system.paths import Paths
from earmark.system.project import DATABASE, MARKER, Project, is_common_ground
from earmark.system.repository import find_repository
from earmark.system.tracked import SIDE_FILES, is_tracked

SETTING = "workspace.dbPath"
_LOOKING_SECONDS = 5.0
_COARSEST_TICK_SECONDS = 2.0
SELECT_FILE_ID = "SELECT value FROM meta WHERE name = 'id'"
_OUR_RULES = [b"# earmark's memory is private", b"/.gitignore*"]


def database_path(paths: Paths, settings: Settings, project: Project) -> Path:
    path = _wanted_path(paths, settings, project.root)
    if not is_shared_setting(settings):
        return path
    # Every project reads this setting. The first one to write gets the file, each other one a sibling.
    sibling = _sibling(path, project.id())
    if sibling.exists():
        return sibling
    owners = _owners(path)
    if owners and owners.isdisjoint(identities(project)):
        return sibling
    return path


def databases_of(paths: Paths, settings: Settings, root: str, ids: Collection[str]) -> set[Path]:
    """Those that exist of a project which had this root and went by one of these ids."""
    if not is_shared_setting(settings):
        path = os.path.normpath(f"{root}/{_wanted(settings)}")
        # A link may lead to any other project's.
        return {Path(path)} if os.path.isfile(path) and os.path.realpath(path) == path else set()
    shared = _wanted_path(paths, settings, Path(root))
    found = {_sibling(shared, id_) for id_ in ids}
    if not _owners(shared).isdisjoint(ids):
        found.add(shared)
    return set(filter(os.path.isfile, found))


def _wanted(settings: Settings) -> str:
    return str(settings[SETTING]).strip() or DATABASE


def _wanted_path(paths: Paths, settings: Settings, root: Path) -> Path:
    wanted = _wanted(settings)
    return paths.expand(wanted if wanted.startswith("~") else str(root / wanted))


def _sibling(path: Path, project_id: str) -> Path:
    return path.with_stem(f"{path.stem}-{project_id[:8]}")


def stamp(path: Path) -> str:
    """Changes whenever a database does, unless two writes fall within one tick of the disk's clock."""
    return f"{files.stamp(path)}+{files.stamp(Path(f'{path}-wal'))}"


def is_at_rest(path: Path) -> bool:
    """Whether any further write must change its `stamp`."""
    with suppress(OSError):
        return time.time() - path.stat().st_mtime > _COARSEST_TICK_SECONDS and not has_content(path, "-wal")
    return False


def remove_database(path: Path) -> None:
    """With the ignore file and the folders that were made for it, if they serve nothing else."""
    for ending in ("", *SIDE_FILES):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    ignore_file = path.with_name(".gitignore")
    with suppress(OSError):
        is_ours = ignore_rules.read_rules(ignore_file)[:2] == _OUR_RULES
        if is_ours and path.match(DATABASE) and os.listdir(path.parent) == [ignore_file.name]:
            ignore_file.unlink()
            path.parent.rmdir()
            path.parent.parent.rmdir()


def identities(project: Project) -> set[str]:
    """The ids by which a database knows its project. One is enough, since a folder may move or gain git."""
    return {derived_id(name) for name in (project.fingerprint(), project.root) if name}


def owner_value(project: Project) -> str:
    """The identities as a database stores them."""
    return " ".join(sorted(identities(project)))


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
    files.make_private_folder(path.parent)
    ignore_file, rule = path.with_name(".gitignore"), b"/" + ignore_rules.pattern_of(path.name) + b"*"
    is_the_repositorys = os.path.lexists(path.with_name(".git"))
    if not is_the_repositorys and not is_tracked(ignore_file):
        if not os.path.lexists(ignore_file):
            ignore_rules.append_rules(ignore_file, [*_OUR_RULES, rule])
        elif {rule, b"*"}.isdisjoint(ignore_rules.read_rules(ignore_file)):
            ignore_rules.append_rules(ignore_file, [rule])
    check_rules(paths, path, policy)


def mark_folder(project: Project) -> None:
    """Without git and without the database in its usual place, nothing else tells a project after a move."""
    marker = project.root / MARKER
    if project.repository is None and not is_common_ground(str(project.root)) and not os.path.lexists(marker):
        # The database may have been put elsewhere because the project cannot be written to.
        with suppress(EarmarkError, OSError):
            files.make_private_folder(marker.parent)
            ignore_rules.append_rules(marker, _OUR_RULES)


def note_owner(connection: sqlite3.Connection, project: Project) -> None:
    """A repository that was moved gives up its old path, by which another there would claim the database."""
    if project.fingerprint():
        connection.execute(
            "UPDATE meta SET value = ?1 WHERE name = 'project' AND value != ?1 AND instr(value, ?2)",
            (owner_value(project), project.id()),
        )


def check_rules(paths: Paths, path: Path, policy: FilePolicy) -> None:
    """Before each write, since a pull may have brought a rule that lets git take the database."""
    path = Path(os.path.realpath(path.parent), path.name)
    if find_repository(path.parent) is None or is_tracked(path):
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
    repository = find_repository(path.parent)
    if repository and not is_tracked(path):
        pattern = ignore_rules.pattern_of(path.relative_to(repository.checkout).as_posix())
        ignore_rules.exclude(paths, repository, [b"/" + pattern + b"*"])


def is_shared_setting(settings: Settings) -> bool:
    """Whether the setting leads out of the project, so that other projects may get the same path."""
    return os.path.normpath(_wanted(settings)).startswith(("/", "~", ".."))


def _owners(path: Path) -> set[str]:
    """The identities of the project that made the database."""
    rows = _look_up(path, "SELECT value FROM meta WHERE name = 'project'")
    return {owner for row in rows for owner in row.split()}


def file_id_of(path: Path) -> str | None:
    """A copy of the database has the same."""
    return next(iter(_look_up(path, SELECT_FILE_ID)), None)


def folders_of_records(path: Path) -> list[str]:
    return _look_up(path, "SELECT DISTINCT cwd FROM records")


def _look_up(path: Path, statement: str) -> list[str]:
    """In a database that may be missing, damaged or another program's; then there is nothing."""
    if not os.path.isfile(path):
        return []
    try:
        with closing(connect_to_look(path, wait=_LOOKING_SECONDS)) as connection:
            return [str(value) for (value,) in connection.execute(statement)]
    except sqlite3.Error:
        return []
