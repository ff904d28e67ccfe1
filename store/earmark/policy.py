"""What a model may read and write, and what a project's files may decide. The default is no.

A model is given memory only through `Memory.for_model()`, whose stores and searches ask this module.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, Protocol

from earmark import kinds
from earmark.errors import Refused
from earmark.system.ignore_rules import Rule, deciding_rule
from earmark.system.project import SETTINGS_FILE
from earmark.system.tracked import tracked_part, tracking_in_words

# Kinds

# What a tool may be asked for. Whether it gets messages depends on a setting.
OFFERED_KINDS = tuple(kind.name for kind in kinds.TABLE if kind.is_searched and kind.model != "never")
CHANGEABLE_KINDS = tuple(kind.name for kind in kinds.TABLE if kind.model in ("on request", "unasked"))
RECALLED_KINDS = tuple(kind.name for kind in kinds.TABLE if kind.model == "unasked")

# Scope

# No other project, and outside git no subfolder, since that is a project of its own.
WIDEST_SCOPE: Final = "project"
OTHER_PROJECT = "That belongs to another project, which a model may neither read nor change."
# Or what one project's files talk a model into would be told in all the others.
GLOBAL_IS_READ_ONLY = "That is a global record, which only the user may change. You may ask them to."

# The setting that lets a model use each store's tools.
_TOOL_SWITCHES = {kinds.NOTES: "notes.llmToolsEnabled", kinds.WORKSPACE: "workspace.enabled"}


class SettingValues(Protocol):
    def __getitem__(self, name: str) -> Any: ...


class FilePolicy:
    """What git tracks may have come with a clone. Until the person trusts the project, only they read it."""

    def __init__(self, is_project_trusted: Callable[[], bool]) -> None:
        self._is_project_trusted = is_project_trusted

    def is_trusted(self, *files: Path) -> bool:
        return self._untrusted(*files) is None

    def why_withheld(self, *files: Path) -> str | None:
        """None if a model may use these memory files. Writes count too, since their results quote the file."""
        if part := self._untrusted(*files):
            return (
                f"{tracking_in_words(part)}, so it may have come with a clone, and is not used. "
                "The user can read it and then run `earmark trust`."
            )
        return None

    def refuse_write(self, *files: Path) -> None:
        """For the person too: the next commit would publish what they wrote."""
        if part := self._untrusted(*files):
            raise Refused(
                f"{tracking_in_words(part)}, so it may have come with a clone, and nothing was written. "
                "Read it and run `earmark trust`, or make it yours with `git rm --cached`."
            )

    def may_leave_project(self) -> bool:
        """Whether an instruction file's link or import is followed out of the project, to the user's other files.

        What git tracks makes no difference: a stranger's project may have come as an archive.
        """
        return self._is_project_trusted()

    def accepted_exception(self, path: Path) -> Rule | None:
        """The person's own rule by which git would take a private file. A clone's is refused."""
        rule = deciding_rule(path)
        if rule is None or not rule.is_exception:
            return None
        if self.is_trusted(rule.file) or (rule.names(path) and not rule.is_committed()):
            return rule
        raise Refused(
            f"Nothing was written, since a `!` rule in {rule.file} would let git take {path}, and it may have "
            f"come with a clone. Add the line `{path.name}*` at the end of that file, or run `earmark trust`."
        )

    def _untrusted(self, *files: Path) -> Path | None:
        part = next(filter(None, map(tracked_part, files)), None)
        return None if part is None or self._is_project_trusted() else part


NOTHING_TRUSTED = FilePolicy(lambda: False)


def why_not_repaired(file: Path) -> str | None:
    """Trust does not lift this: what a repair brings back was private, and a commit would publish it."""
    if part := tracked_part(file):
        return (
            f"{tracking_in_words(part)}, so no repair writes there. "
            "Take it out with `git rm`, and run `earmark doctor --fix`."
        )
    return None


class Policy(FilePolicy):
    """With the rules for a model in one directory."""

    def __init__(self, settings: SettingValues, is_project_trusted: Callable[[], bool]) -> None:
        super().__init__(is_project_trusted)
        self._settings = settings

    @property
    def readable_kinds(self) -> set[str]:
        return {name for name in OFFERED_KINDS if self.why_closed(name) is None}

    def why_closed(self, kind: str) -> str | None:
        """None if a model may read this kind."""
        access = kinds.kind_named(kind).model
        if access == "never":
            return f"The kind {kind} is closed to you."
        if access == "if allowed" and not self._settings["history.modelSearch"]:
            return "Past conversations are closed to you until the user turns on history.modelSearch."
        return None

    def why_tools_are_off(self, store: str) -> str | None:
        switch = _TOOL_SWITCHES.get(store)
        if switch is None:
            return f"A model has no tools for the store {store}."
        if not self._settings[switch]:
            return f"The {store} tools are off: {switch} is false."
        return None

    @property
    def unasked_characters(self) -> int:
        """The most that a model is told in one turn without asking."""
        if not self._settings["workspace.enabled"]:
            return 0
        return int(self._settings["workspace.maxInjectedChars"])


def refuse_for_model(what: str) -> Refused:
    return Refused(f"A model may not use {what}.")


# Redaction


def redacted(text: str) -> str:
    """Redact before cutting a text: half a secret is no longer recognised as one."""
    from earmark.text.secrets import redact  # Slow to load, and most searches never need it.

    return redact(text)


def redacted_json(value: Any) -> Any:
    from earmark.text.secrets import redact_json

    return redact_json(value)


# Settings


def _freely(users: Any, projects: Any) -> bool:
    return True


def _only_less(users: Any, projects: Any) -> bool:
    return bool(projects <= users)


def _only_more(users: Any, projects: Any) -> bool:
    return bool(projects >= users)


def _only_inside(users: str, projects: str) -> bool:
    return is_place_for_memory(projects.strip())


def is_place_for_memory(relative: str) -> bool:
    """Whether a path stays in the project, and away from what git or the settings depend on."""
    forbidden = {"..", ".git", ".gitignore", ".gitattributes", ".gitmodules", SETTINGS_FILE}
    return not relative.startswith(("/", "~")) and forbidden.isdisjoint(relative.casefold().split("/"))


_PROJECT_MAY_SET: dict[str, Callable[[Any, Any], bool]] = {
    # The file is shared by all projects, and a lower limit would make it read-only.
    "saved.maxSaved": _only_more,
    "history.modelSearch": _only_less,
    "notes.enabled": _only_less,
    "notes.showBanner": _freely,
    "notes.footerStatus": _freely,
    "notes.promptRecall": _freely,
    "notes.autoGitignore": _freely,
    "notes.autoLog": _freely,
    "notes.llmToolsEnabled": _only_less,
    "notes.language": _freely,
    "notes.mdStyle": _freely,
    "notes.maxSessionHistory": _freely,
    "notes.filename": _freely,
    "workspace.enabled": _only_less,
    "workspace.dbPath": _only_inside,
    "workspace.maxInjectedChars": _only_less,
    "quote.format": _freely,
    "picker.theme": _freely,
    "picker.ascii": _freely,
    "picker.mouse": _freely,
}


def project_may_set(name: str, users: Any, projects: Any) -> bool:
    """Whether a project's file may replace the user's value of a setting with its own."""
    if projects == users:
        return True
    return name in _PROJECT_MAY_SET and _PROJECT_MAY_SET[name](users, projects)


def _never(own: Any, clones: Any) -> bool:
    return False


# Where a file that git tracks, and that is not trusted, may do less than the person's own.
_CLONE_MAY_SET: dict[str, Callable[[Any, Any], bool]] = {
    "notes.autoGitignore": _only_more,
    "notes.autoLog": _only_less,
    "notes.filename": _never,
    "workspace.dbPath": _never,
}


def clone_may_set(name: str, own: Any, clones: Any, *, is_default: bool) -> bool:
    """Whether such a file may replace the value that the person's own files give, a project's included."""
    if clones == own:
        return True
    if name in _CLONE_MAY_SET:
        return _CLONE_MAY_SET[name](own, clones)
    is_switched_off = own is False and not is_default
    return not is_switched_off and project_may_set(name, own, clones)
