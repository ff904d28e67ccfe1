"""Which files an agent loads in a directory. Every search asks, so this keeps to plain strings and few calls."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from earmark.errors import StoreError
from earmark.history.model import Choices, Loading, OwnMemory
from earmark.policy import FilePolicy
from earmark.system.files import decode, read_file
from earmark.system.paths import Paths, is_within
from earmark.system.project import Project
from earmark.system.repository import folders_up_from

MAX_BYTES = 2 * 1024 * 1024
# An `@` inside a word, as in an address, imports nothing.
_IMPORT = r"@(?<!\S@)((?:\\ |[^\s`])+)"

# `memory` is written by the agent.
Origin = Literal["user", "above", "project", "subfolder", "rules", "memory"]
# `later` is once the agent reads something that it applies to. `never` is for one that it passes over.
When = Literal["start", "later", "never"]


class Found(NamedTuple):
    """One file, as one agent comes upon it."""

    path: str
    real: str
    # Of an import: that of the file that imports it.
    origin: Origin
    when: When
    is_import: bool = False


class Finder:
    """It sees the folders as they were when it first looked. `planned` stands in for files, by real path."""

    def __init__(
        self,
        paths: Paths,
        project: Project,
        cwd: Path,
        policy: FilePolicy,
        planned: Mapping[str, bytes] | None = None,
    ) -> None:
        self._paths = paths
        self._root, self._top = str(project.root), str(project.checkout)
        self._folders = folders_up_from(str(cwd))[::-1]
        self._policy = policy
        self._planned = planned or {}
        self._listings: dict[str, set[str]] = {}
        self._real: dict[str, str] = {}
        self._imported: dict[str, list[str]] = {}
        # The links and imports that lead out of a project which is not trusted.
        self.not_followed: dict[str, str] = {}

    def files(self, loading: Loading, subfolders: Iterable[str] = ()) -> list[Found]:
        """Each once, in the order in which the agent loads them."""
        found: dict[str, Found] = {}
        for file in self._named(loading, subfolders):
            for each in self._with_imports(file, loading):
                if each.real not in found or (found[each.real].when != "start" and each.when != "never"):
                    found[each.real] = each
        return list(found.values())

    def content(self, real: str) -> bytes:
        """Empty for a file that cannot be read, which the index reports."""
        if real in self._planned:
            return self._planned[real]
        try:
            return read_file(Path(real), MAX_BYTES) or b""
        except StoreError:
            return b""

    def cuts(self, loading: Loading, files: Iterable[Found]) -> dict[str, int]:
        """By real path, the first line that the agent does not get whole."""
        cuts, room = {}, loading.most_bytes
        most_lines = loading.memory.most_lines if loading.memory else None
        for file in files:
            content = self.content(file.real) if file.when == "start" else b""
            if content and file.origin == "project" and room is not None:
                if len(content.rstrip()) > room:
                    cuts[file.real] = content.count(b"\n", 0, room + 1) + 1
                room = max(0, room - len(content))
            if file.origin == "memory" and most_lines and content.rstrip().count(b"\n") >= most_lines:
                cuts[file.real] = most_lines + 1
        return cuts

    def _named(self, loading: Loading, subfolders: Iterable[str]) -> Iterator[Found]:
        yield from self._chosen(loading.home, loading.of_user, "user", "start")
        for folder in self._folders:
            if is_within(folder, self._top):
                yield from self._chosen(folder, loading.in_folder, "project", "start")
            elif loading.looks_above:
                yield from self._chosen(folder, loading.in_folder, "above", "start")
        for folder in subfolders:
            if folder not in self._folders:
                when: When = "later" if loading.looks_below else "never"
                yield from self._chosen(folder, loading.in_folder, "subfolder", when)
        for pattern in loading.rules:
            yield from self._rules(self._top, pattern, "rules")
        for pattern in loading.user_rules:
            yield from self._rules(loading.home, pattern, "user")
        if loading.memory:
            yield from self._memory(loading.home, loading.memory)

    def _memory(self, home: str, memory: OwnMemory) -> Iterator[Found]:
        when: When = "later" if memory.loaded else "never"
        places = [(home, pattern) for pattern in memory.others]
        if folder := memory.folder(self._root):
            places += [(folder, name) for name in sorted(self._listing(folder)) if name.endswith(".md")]
        for folder, name in places:
            for file in self._found(folder, name, "memory", "start" if name == memory.loaded else when):
                # Nobody can be asked to shorten what an agent writes.
                with suppress(OSError):
                    if os.path.getsize(file.real) <= MAX_BYTES:
                        yield file

    def _rules(self, folder: str, pattern: str, origin: Origin) -> Iterator[Found]:
        for rule in self._found(folder, pattern, origin, "start"):
            yield rule._replace(when="later") if _is_tied_to_paths(self.content(rule.real)) else rule

    def _chosen(self, folder: str, choices: Choices, origin: Origin, when: When) -> Iterator[Found]:
        for names in choices:
            found = [file for name in names for file in self._found(folder, name, origin, when)]
            yield from found
            if found:
                when = "never"

    def _found(self, folder: str, pattern: str, origin: Origin, when: When) -> Iterator[Found]:
        first = pattern.partition("/")[0]
        if first not in ("", ".", "..") and "*" not in first and first not in self._listing(folder):
            return
        names = [os.path.normpath(os.path.join(folder, pattern))]
        if "*" in pattern:
            names = self._matching(names[0], origin)
        for name in names:
            if real := self._reached(name, origin, named_by=name):
                yield Found(path=name, real=real, origin=origin, when=when)

    def _matching(self, pattern: str, origin: Origin) -> list[str]:
        fixed = os.path.dirname(pattern.partition("*")[0])
        rest = pattern.removeprefix(fixed).lstrip("/")
        found = [
            path
            for path in self._planned
            if is_within(path, fixed) and Path(path).match(os.path.basename(rest))
        ]
        if os.path.isdir(fixed) and self._may_follow(os.path.realpath(fixed), origin, named_by=fixed):
            # A pattern from an agent's settings may be malformed.
            with suppress(OSError, ValueError):
                found += map(str, Path(fixed).glob(rest))
        return sorted(found)

    def _with_imports(self, file: Found, loading: Loading) -> Iterable[Found]:
        found, level = {file.real: file}, [file]
        if (
            file.origin == "memory"
            or file.when == "never"
            or file.path.endswith(tuple(loading.without_imports))
        ):
            return [file]
        for _ in range(loading.import_depth):
            importers, level = level, []
            for importer in importers:
                for path in self._imports(importer):
                    real = self._reached(path, file.origin, named_by=importer.path)
                    if real and real not in found:
                        found[real] = file._replace(path=path, real=real, is_import=True)
                        level.append(found[real])
        return found.values()

    def _imports(self, file: Found) -> list[str]:
        folder = os.path.dirname(file.path)
        if file.path not in self._imported:
            self._imported[file.path] = _imports_in(self.content(file.real), folder, str(self._paths.home))
        return self._imported[file.path]

    def _reached(self, path: str, origin: Origin, *, named_by: str) -> str | None:
        """The real path, if it is a file that may be read."""
        if path not in self._real:
            exists = os.path.isfile(path) or (self._planned and os.path.realpath(path) in self._planned)
            self._real[path] = os.path.realpath(path) if exists else ""
        real = self._real[path]
        return real if real and self._may_follow(real, origin, named_by=named_by) else None

    def _may_follow(self, real: str, origin: Origin, *, named_by: str) -> bool:
        is_beside = origin == "above" and is_within(real, os.path.dirname(named_by))
        is_inside = is_within(real, self._top) and "/.git/" not in real.removeprefix(self._top) + "/"
        if origin in ("user", "memory") or is_inside or is_beside:
            return True
        if self._policy.may_leave_project():
            return True
        self.not_followed[named_by] = real
        return False

    def _listing(self, folder: str) -> set[str]:
        if folder not in self._listings:
            self._listings[folder] = set()
            for path in map(Path, self._planned):
                if path.is_relative_to(real := os.path.realpath(folder)):
                    self._listings[folder].update(path.relative_to(real).parts[:1])
            with suppress(OSError):
                self._listings[folder].update(os.listdir(folder))
        return self._listings[folder]


def for_any_project(of_agents: Collection[Loading]) -> list[Loading]:
    """Fewer that find the same in a project, without the user's files and those above, and without telling whose."""
    together = Loading(
        home="",
        in_folder=[sorted({name for each in of_agents for names in each.in_folder for name in names})],
        rules=sorted({pattern for each in of_agents for pattern in each.rules}),
        import_depth=max(each.import_depth for each in of_agents),
    )
    memories = ((each.home, each.memory) for each in of_agents if each.memory)
    return [together, *(Loading(home, memory=memory._replace(others=())) for home, memory in memories)]


def names_in_folders(of_agents: Iterable[Loading]) -> frozenset[str]:
    """A folder that holds nothing of these names has no instruction file."""
    groups = (names for loading in of_agents for names in loading.in_folder)
    return frozenset(name.partition("/")[0] for names in groups for name in names)


def _is_tied_to_paths(content: bytes) -> bool:
    """By its front matter. The pattern `**` ties it to none."""
    if b"paths:" not in content and b"applyTo:" not in content:
        return False
    text = decode(content)
    front_matter = text.partition("\n---")[0] if text.startswith("---") else ""
    return bool(re.search(r"""\n(?:paths|applyTo):(?! *["']?\*\*["']?\s*(?:\n|$))""", front_matter))


def _imports_in(content: bytes, folder: str, home: str) -> list[str]:
    """The whole paths of the files that are named after an `@`."""

    def files_in(text: str) -> list[str]:
        names = (
            name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:!?)") for name in re.findall(_IMPORT, text)
        )
        whole = (home + name[1:] if name.startswith("~/") else os.path.join(folder, name) for name in names)
        return list(filter(os.path.isfile, map(os.path.normpath, whole)))

    if b"@" not in content or not files_in(decode(content)):
        return []
    from earmark.stores.instructions.passages import prose_of  # Most files import nothing.

    return files_in(prose_of(decode(content)))
