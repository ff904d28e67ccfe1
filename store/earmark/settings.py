"""Settings: layers of JSON files, read key by key. We write only our own files, and only the changed key."""

import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from earmark.errors import Refused, StoreError
from earmark.options import OPTIONS as OPTIONS
from earmark.options import Option as Option
from earmark.options import find_option as find_option
from earmark.policy import NOTHING_TRUSTED, FilePolicy, clone_may_set, project_may_set
from earmark.system.files import PRIVATE_FILE, decode, make_private_folder, read_file, replace_file, stamp
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import SETTINGS_FILE, Project

MAX_FILE_BYTES = 1024 * 1024

_GROUPS = {name.partition(".")[0] for name in OPTIONS}


class Value(NamedTuple):
    value: Any
    # The file that it comes from; None for a default.
    origin: Path | None


class _Layer(NamedTuple):
    path: Path
    of_project: bool = False
    of_punched_memory: bool = False


class Settings:
    """`settings["notes.enabled"]` is the value in force for one directory."""

    def __init__(
        self, paths: Paths, project: Project, cwd: Path, policy: FilePolicy = NOTHING_TRUSTED
    ) -> None:
        self._paths = paths
        self._policy = policy
        self.user_file = paths.config / "settings.json"
        self.project_file = project.root / SETTINGS_FILE
        self._layers = [
            # punched-memory ignores PI_CODING_AGENT_DIR.
            _Layer(paths.home / ".pi/agent/punched-memory/config.json", of_punched_memory=True),
            _Layer(self.user_file),
            _Layer(cwd / ".punched-memory.json", of_project=True, of_punched_memory=True),
            *(
                _Layer(folder / SETTINGS_FILE, of_project=True)
                for folder in dict.fromkeys((project.root, project.checkout, cwd))
            ),
        ]
        self._stamps: list[str] = []
        # The project's files that git tracks, unless the person trusts those.
        self.untrusted_files: list[Path] = []
        self.values: dict[str, Value] = {}
        # What could not be used, each with its file and cure. Doors show these.
        self.problems: list[str] = []
        self.refresh()

    def __getitem__(self, name: str) -> Any:
        return self.values[name].value

    @property
    def files(self) -> list[Path]:
        """All that are read if they exist."""
        return [layer.path for layer in self._layers]

    @property
    def project_files(self) -> list[Path]:
        """Those that exist."""
        return [layer.path for layer in self._layers if layer.of_project and os.path.lexists(layer.path)]

    def refresh(self) -> bool:
        """Rereads the files if any has changed, or the trust in one, and says whether it had."""
        stamps = [
            stamp(Path(os.path.realpath(file)) if os.path.islink(file) else file) for file in self.files
        ]
        untrusted = [file for file in self.project_files if not self._policy.is_trusted(file)]
        if (stamps, untrusted) == (self._stamps, self.untrusted_files):
            return False
        self._stamps, self.untrusted_files, self.problems = stamps, untrusted, []
        values = {name: Value(option.default, None) for name, option in OPTIONS.items()}
        # As the user's file has them, and as that and their own files in the project have them.
        users, own = dict(values), dict(values)
        for layer in self._layers:
            for option, value in self._read(layer):
                name, given = option.name, Value(value, layer.path)
                if not layer.of_project:
                    users[name] = own[name] = values[name] = given
                elif not project_may_set(name, users[name].value, value):
                    self.problems.append(f"{layer.path}: {self._not_for_projects(option)}")
                elif layer.path not in untrusted:
                    own[name] = values[name] = given
                elif not clone_may_set(name, own[name].value, value, is_default=own[name].origin is None):
                    self.problems.append(
                        f"{layer.path}: git tracks it, so it may have come with a clone, and its {name} is not "
                        "used. Read it and run `earmark trust`."
                    )
                elif value != values[name].value:
                    values[name] = given
        self.values = values
        return True

    def set(self, name: str, value: Any, *, for_project: bool = False) -> Path:
        """Stores one value in the user's file or the project's, and returns that file."""
        option = find_option(name)
        if option is None:
            raise Refused(f"There is no single setting named {name!r}. `earmark config` lists them.")
        value = option.checked(value)
        if for_project and not project_may_set(option.name, self._users_value(option), value):
            raise Refused(self._not_for_projects(option))
        # The user's own file may well be a link into a dotfiles repository.
        path = self._project_file_for(option) if for_project else Path(os.path.realpath(self.user_file))
        if for_project:
            self._policy.refuse_write(path)
        make_private_folder(path.parent)
        with locked(self._paths, path):
            document = _load(path, follow_symlink=False)
            _put(document, option, value)
            text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
            mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else PRIVATE_FILE
            replace_file(path, text.encode("utf-8", "backslashreplace"), mode=mode)
        self.refresh()
        return path

    def _project_file_for(self, option: Option) -> Path:
        """The root's, unless a worktree's or a subfolder's would override it."""
        origin = self.values[option.name].origin
        return origin if origin and origin.name == SETTINGS_FILE else self.project_file

    def _users_value(self, option: Option) -> Any:
        layers = [layer for layer in self._layers if not layer.of_project]
        given = [value for layer in layers for found, value in self._read(layer) if found is option]
        return given[-1] if given else option.default

    def _not_for_projects(self, option: Option) -> str:
        return (
            f"A project cannot give {option.name} this value, since it would reach outside the project's files "
            f"or widen what the model may read. Set it in {self.user_file}."
        )

    def _read(self, layer: _Layer) -> Iterator[tuple[Option, Any]]:
        try:
            document = _load(layer.path, follow_symlink=True)
        except StoreError as error:
            self.problems.append(f"{error} Until then its settings are not used.")
            return
        for name, value in _flatten(document):
            option = find_option(f"notes.{name}" if layer.of_punched_memory else name)
            try:
                if option:
                    yield option, option.checked(value)
                elif not layer.of_punched_memory and not name.startswith("$"):
                    raise Refused(
                        f"there is no single setting named {name[:60]!r}; `earmark config` lists them."
                    )
            except Refused as error:
                self.problems.append(f"{layer.path}: {error}")


def _load(path: Path, *, follow_symlink: bool) -> dict[str, Any]:
    content = read_file(path, MAX_FILE_BYTES, follow_symlink=follow_symlink) or b""
    try:
        document = json.loads(decode(content).rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise StoreError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Correct it.") from None
    except (RecursionError, ValueError):
        raise StoreError(f"{path} holds a value that is too long or too deeply nested. Remove it.") from None
    if not isinstance(document, dict):
        raise StoreError(f"{path} must hold one JSON object. Correct it.")
    return document


def _flatten(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if key.lower() in _GROUPS and isinstance(value, dict):
            yield from ((f"{key}.{inner}", inner_value) for inner, inner_value in value.items())
        else:
            yield key, value


def _put(document: dict[str, Any], option: Option, value: Any) -> None:
    """Changes the key wherever and however the user spelt it, else adds it to its group."""
    group_name, _, key = option.name.partition(".")
    group = next(
        (inner for name, inner in document.items() if name.lower() == group_name and isinstance(inner, dict)),
        {},
    )
    places = [(document, name) for name in document if find_option(name) is option]
    places += [(group, name) for name in group if name.lower() == key.lower()]
    for holder, name in places or [(group, key)]:
        holder[name] = value
    if not places and len(group) == 1:
        document[group_name] = group
