"""The files that a record cites, and whether they still say what they said."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from earmark.errors import Refused
from earmark.item import blake2b
from earmark.system.files import stamp
from earmark.system.project import Project
from earmark.text.clean import encodable, preview

MAX_FILES = 50
# Of a larger file, only this much and its size are compared.
MAX_HASHED_BYTES = 8 * 1024 * 1024


def cite(names: Iterable[str], cwd: Path, project: Project) -> dict[str, str]:
    """The digest of each file by its path in the project. Names start from `cwd`, or else from the top."""
    wanted = list(dict.fromkeys(names))
    if len(wanted) > MAX_FILES:
        raise Refused(f"A record can cite {MAX_FILES} files, not {len(wanted):,}. Name the ones that matter.")
    return dict(_cite(name, cwd, project) for name in wanted)


def changed_files(files: Mapping[str, str], project: Project) -> list[str]:
    return [name for name, digest in files.items() if _digest(project.path_of(name)) != digest]


def renewed(files: Iterable[str], project: Project) -> dict[str, str]:
    """The citations as they stand now, without the files that have gone."""
    return {name: digest for name in files if (digest := _digest(project.path_of(name)))}


def _cite(name: str, cwd: Path, project: Project) -> tuple[str, str]:
    """The file's path in the project, and its digest."""
    if "\0" in name or encodable(name) != name:
        raise Refused(f"{preview(name, 80)} cannot be cited: its name is not valid text.")
    path = _find_file(name, cwd, project)
    real = Path(os.path.realpath(path.parent)) / path.name
    top = os.path.realpath(project.checkout)
    if not real.is_relative_to(top):
        raise Refused(f"{path} is outside the project. Cite a file under {project.checkout}.")
    digest = _digest(path)
    if digest is None:
        raise Refused(f"{path} cannot be read, so it cannot be cited. Check its permissions.")
    return str(project.submodule / real.relative_to(top)), digest


def _find_file(name: str, cwd: Path, project: Project) -> Path:
    paths = [Path(os.path.normpath(base / os.path.expanduser(name))) for base in (cwd, project.checkout)]
    for path in paths:
        if os.path.isfile(path):
            return path
    raise Refused(f"{preview(str(paths[0]), 200)} is not a file, so it cannot be cited. Check the path.")


def _digest(path: Path) -> str | None:
    """None if the file is missing or unreadable."""
    if not os.path.isfile(path):
        return None
    real = Path(os.path.realpath(path))
    try:
        return _cached_digest(real, stamp(real))
    except OSError:
        return None


@lru_cache(maxsize=1024)
def _cached_digest(path: Path, version: str) -> str:
    """`version` is part of the cache's key, so that a changed file is read again."""
    with open(path, "rb") as file:
        # Another checkout of the same commit may have other line ends.
        content = file.read(MAX_HASHED_BYTES).replace(b"\r\n", b"\n")
        unread = max(os.fstat(file.fileno()).st_size - MAX_HASHED_BYTES, 0)
    return blake2b(b"%d\0%b" % (unread, content), digest_size=12).hexdigest()
