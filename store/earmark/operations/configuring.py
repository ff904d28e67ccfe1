"""Changing a setting, with what some settings bring with them."""

import contextlib
from pathlib import Path
from typing import Any

from earmark.backend import Backend
from earmark.errors import EarmarkError, Refused
from earmark.options import find_option
from earmark.stores.notes import location


def configure(backend: Backend, name: str, value: Any, *, for_project: bool | None) -> Path:
    settings, option = backend.settings, find_option(name)
    name = option.name if option else name
    if name == "notes.filename" and (
        problem := location.name_problem(str(value).strip() or location.DEFAULT_NAME)
    ):
        raise Refused(problem)
    if for_project is None:
        origin = settings.values[name].origin if option else None
        for_project = origin in settings.project_files and origin not in settings.untrusted_files
    changed = settings.set(name, value, for_project=for_project)
    if name == "notes.language" and settings[name] != "auto":
        # The setting holds even if the file is one that we leave alone.
        with contextlib.suppress(EarmarkError, OSError):
            backend.notes.store_language(settings[name])
    return changed
