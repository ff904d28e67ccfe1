"""Where a directory's notes are. The index imports this on every start, so it is light."""

import os
from pathlib import Path

from earmark.settings import Settings
from earmark.system import files
from earmark.system.project import NOTES_FILE, SETTINGS_FILE, Project
from earmark.text.translate import _

DEFAULT_NAME = NOTES_FILE
# punched-memory reserves this folder, and has git ignore it.
ARCHIVE_FOLDER = ".punched-memory"
PROJECT_SETTINGS = (SETTINGS_FILE, ".punched-memory.json")

_MAX_NAME_BYTES = 200
# Notes written under these names would wreck the repository or the settings.
_TAKEN_NAMES = (".git", ".gitignore", ".pi", ARCHIVE_FOLDER, *PROJECT_SETTINGS)


def file_name(settings: Settings) -> str:
    return settings["notes.filename"].strip() or DEFAULT_NAME


def name_problem(name: str) -> str | None:
    is_plain = name.isprintable() and not set(name) & {"/", "\\"} and name not in ("", ".", "..")
    if is_plain and name.lower() not in _TAKEN_NAMES and len(name.encode()) <= _MAX_NAME_BYTES:
        return None
    return _("notes.filename must be a plain file name such as pi.md, not {name}.", name=repr(name[:60]))


def guard_warning(settings: Settings, cwd: Path) -> str | None:
    """Why notes are off here although the settings want them."""
    if not settings["notes.enabled"]:
        return None
    if cwd == cwd.parent:
        return _("Notes are off in the root folder. Change to a project's folder.")
    if problem := name_problem(file_name(settings)):
        origin = settings.values["notes.filename"].origin
        return _("Notes are off: {problem} Correct it in {path}.", problem=problem, path=origin)
    return None


def notes_file(settings: Settings, project: Project, cwd: Path) -> Path | None:
    """None when notes are off. The file may not exist yet."""
    if not settings["notes.enabled"] or guard_warning(settings, cwd):
        return None
    own = cwd / file_name(settings)
    if project.checkout == project.root or os.path.lexists(own) or not os.path.exists(project.root / ".git"):
        return own
    # Notes in the main checkout outlive the worktree.
    shared = project.root / project.place_of(own)
    return shared if _can_be_folder(shared.parent, project.root) else own


def _can_be_folder(folder: Path, root: Path) -> bool:
    """On the main checkout's branch, a file or a link may have the name of a worktree's folder."""
    on_the_way = (step for step in (folder, *folder.parents) if root in step.parents)
    return not any(os.path.islink(step) or os.path.isfile(step) for step in on_the_way)


def archive_file(path: Path) -> Path:
    """Holds the sessions beyond notes.maxSessionHistory, in the same format."""
    return path.parent / ARCHIVE_FOLDER / f"archive-{path.name}"


def written_files(path: Path) -> list[Path]:
    """All that a write to the notes may make, change or delete."""
    archive = archive_file(path)
    return [path, archive, archive.with_name(".gitignore")]


def stamp(path: Path) -> str:
    """Changes whenever the notes or their archive do; empty when there is neither."""
    return "+".join(filter(None, (files.stamp(path), files.stamp(archive_file(path)))))


def notes_of_archive(path: Path) -> Path:
    """The notes that an archive belongs to. Any other path stays as it is."""
    if path.parent.name != ARCHIVE_FOLDER:
        return path
    return path.parent.parent / path.name.removeprefix("archive-")
