"""Where a project's database lies, and keeping it out of git."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from earmark.errors import StoreError
from earmark.item import derived_id
from earmark.options import OPTIONS
from earmark.settings import Settings
from earmark.system.database import connect_read_only
from earmark.system.files import make_private_folder
from earmark.system.ignore_rules import append_rules, read_rules
from earmark.system.paths import Paths
from earmark.system.project import Project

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
    sibling = path.with_stem(f"{path.stem}-{derived_id(project.fingerprint() or project.root)[:8]}")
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
    """A cloned symbolic link must not lead to another project's memory, or to any file of the user's."""
    if settings.values[SETTING].origin == settings.user_file:
        return
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(project.root)):
        raise StoreError(
            f"{path} leads out of the project through a symbolic link. Remove the link, "
            f"or set {SETTING} in {settings.user_file}."
        )


def keep_out_of_git(path: Path) -> None:
    """Ignores the database by name, since other programs may keep files in the same folder."""
    make_private_folder(path.parent)
    ignore_file = path.parent / ".gitignore"
    rule = b"/" + re.sub(rb"[][*?\\]", rb"\\\g<0>", os.fsencode(path.name)) + b"*"
    if not os.path.lexists(ignore_file):
        append_rules(ignore_file, [b"# earmark's memory is private", b"/.gitignore*", rule])
    elif {rule, b"*"}.isdisjoint(read_rules(ignore_file).splitlines()):
        append_rules(ignore_file, [rule])


def _is_shared_setting(settings: Settings) -> bool:
    """Whether the setting leads out of the project, so that other projects may get the same path."""
    return os.path.normpath(str(settings[SETTING]).strip()).startswith(("/", "~", ".."))


def _owners(path: Path) -> set[str]:
    """The identities of the project that made the database; empty if they cannot be read."""
    try:
        with closing(connect_read_only(path, wait=_OWNERS_WAIT_SECONDS)) as connection:
            row = connection.execute("SELECT value FROM meta WHERE name = 'project'").fetchone()
    except sqlite3.Error:
        return set()
    if row is None:
        return set()
    return set(row[0].split())
