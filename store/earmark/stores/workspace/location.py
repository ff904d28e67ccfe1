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
from earmark.system.files import make_private_folder, read_file, replace_file
from earmark.system.paths import Paths
from earmark.system.project import Project

SETTING = "workspace.dbPath"
_MAX_IGNORE_BYTES = 1024 * 1024


def database_path(paths: Paths, settings: Settings, project: Project) -> Path:
    wanted = settings[SETTING].strip() or OPTIONS[SETTING].default
    path = paths.expand(wanted if wanted.startswith("~") else str(project.root / wanted))
    if not _is_shared_setting(settings):
        return path
    # Every project reads this setting. The first one to write gets the file, each other one a sibling.
    sibling = path.with_stem(f"{path.stem}-{derived_id(project.fingerprint() or project.root)[:8]}")
    if sibling.exists():
        return sibling
    owners = _owners(path)
    return sibling if owners and not owners & identities(project) else path


def identities(project: Project) -> set[str]:
    """Either one is enough, since a folder may be renamed, or become a repository."""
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
    content = read_file(ignore_file, _MAX_IGNORE_BYTES)
    if content is None:
        replace_file(ignore_file, b"# earmark's memory is private\n/.gitignore*\n" + rule + b"\n")
    elif not {rule, b"*"} & set(content.splitlines()):
        newline = b"\r\n" if b"\r\n" in content else b"\n"
        gap = newline if content and not content.endswith(b"\n") else b""
        replace_file(ignore_file, content + gap + rule + newline, mode=ignore_file.stat().st_mode & 0o777)


def _is_shared_setting(settings: Settings) -> bool:
    return os.path.normpath(str(settings[SETTING]).strip()).startswith(("/", "~", ".."))


def _owners(path: Path) -> set[str]:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            row = connection.execute("SELECT value FROM meta WHERE name = 'project'").fetchone()
    except sqlite3.Error:
        return set()
    return set(row[0].split()) if row else set()
