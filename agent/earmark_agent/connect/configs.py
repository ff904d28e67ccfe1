"""Planning the edits to one of the user's configuration files."""

import codecs
import contextlib
import json
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from earmark.errors import StoreError
from earmark_agent.connect.entries import SERVER_NAME, Hook, Server, WrongShape
from earmark_agent.connect.jsonc import Document
from earmark_agent.connect.plan import Change, Plan, current_content

Entry = Server | Hook


class _Empties(NamedTuple):
    """What the user had that held nothing before we filled it. Uninstalling cannot tell that from what we made."""

    # The whole file, if that was all.
    text: str | None = None
    places: Sequence[list[str]] = ()


class Config(NamedTuple):
    path: Path
    entries: Sequence[Entry]
    # A file of ours that keeps the `_Empties`, where there were any.
    note: Path

    @property
    def folder(self) -> Path:
        return self.path.parent

    def plan(self, *, adding: bool) -> Plan:
        try:
            before = current_content(self.path)
            if not (adding or SERVER_NAME.encode() in (before or b"")):
                return Plan()
            bom = codecs.BOM_UTF8 if before and before.startswith(codecs.BOM_UTF8) else b""
            original = text = (before or b"").decode("utf-8-sig")
            changed = []
            noted = current_content(self.note)
            empties = _parse_note(noted)
            for entry in self.entries:
                edited = self._edited(text, entry, empties, adding=adding)
                if edited != text:
                    changed.append(f"{'+' if adding else '-'} {entry.description}")
                text = edited
        except StoreError as error:
            return Plan(by_hand=[self._by_hand(str(error), adding=adding)])
        except (ValueError, RecursionError) as error:
            return Plan(by_hand=[self._by_hand(f"{self.path}: {_cause(error)}.", adding=adding)])
        if text == original:
            return Plan()
        if before is not None and _is_read_only(self.path):
            return Plan(by_hand=[self._by_hand(f"{self.path} is read-only.", adding=adding)])
        after: bytes | None = bom + text.encode("utf-8", "backslashreplace")
        if _is_blank(text) and empties.text is not None:
            after = bom + empties.text.encode()
        elif _is_blank(text) and not self.path.is_symlink():
            after = None
        note = noted if adding and SERVER_NAME in original else None
        if adding and before is not None and (found := self._empties(original)) != _Empties():
            note = note or json.dumps(found).encode()
        subject = f"what was empty in {self.path.name}, for uninstalling"
        return Plan(
            [
                Change(self.path, before=before, after=after, subject="\n".join(changed)),
                Change(self.note, before=noted, after=note, subject=subject, is_ours=True),
            ]
        )

    def _empties(self, text: str) -> _Empties:
        if _is_blank(text):
            return _Empties(text=text)
        if self.path.suffix == ".toml":
            return _Empties()
        document = Document(text)
        places = (place for entry in self.entries for place in entry.containers)
        return _Empties(places=tuple(place for place in places if document.get(place) in ({}, [])))

    def _edited(self, text: str, entry: Entry, empties: _Empties, *, adding: bool) -> str:
        if isinstance(entry, Server) and self.path.suffix == ".toml":
            from earmark_agent.connect.toml_servers import with_server, without_server  # tomlkit is slow.

            return with_server(text, entry) if adding else without_server(text, entry)
        if not (text.strip() or adding):
            return text
        document = Document(text if text.strip() else "{}\n", kept=empties.places)
        if not isinstance(document.get(()), dict):
            raise WrongShape("it does not hold a JSON object")
        if adding:
            entry.add(document)
        else:
            entry.remove(document)
        return document.text

    def _by_hand(self, problem: str, *, adding: bool) -> str:
        merged: dict[str, Any] = {}
        for entry in self.entries:
            for section, content in entry.fragment.items():
                merged.setdefault(section, {}).update(content)
        if self.path.suffix == ".toml":
            import tomlkit

            lines = tomlkit.dumps(merged).rstrip()
        else:
            lines = json.dumps(merged, indent=2, ensure_ascii=False)
        step = "add these lines" if adding else "remove these lines"
        return f"{problem} It was left alone. Correct it and try again, or {step} by hand:\n\n{lines}\n"


def read_setting(path: Path, place: Sequence[str]) -> Any:
    """None also if the file cannot be read, which planning to edit it reports."""
    import tomllib

    try:
        text = (current_content(path) or b"").decode("utf-8-sig")
        value = tomllib.loads(text) if path.suffix == ".toml" else Document(text).get(())
    except (StoreError, ValueError, RecursionError):
        return None
    for key in place:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_blank(text: str) -> bool:
    return "".join(text.split()) in ("", "{}")


def _parse_note(note: bytes | None) -> _Empties:
    with contextlib.suppress(ValueError):
        match json.loads(note or b"[]"):
            case [str() | None as text, list() as places]:
                return _Empties(text, places)
    return _Empties()


def _is_read_only(path: Path) -> bool:
    """Replacing such a file could succeed, but someone or something else manages it."""
    target = path.resolve()
    return not (target.stat().st_mode & stat.S_IWUSR and os.access(target.parent, os.W_OK))


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"line {error.lineno} is not valid JSON ({error.msg})"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, WrongShape):
        return str(error)
    return f"it is not valid TOML ({error})"
