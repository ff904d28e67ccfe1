"""Every setting: its name, default, meaning and valid values. `policy` says which a project may set."""

import json
import re
from typing import Any, Literal, NamedTuple

from earmark.arguments import QUOTE_FORMATS
from earmark.errors import Refused

LANGUAGES = ("en", "es", "fr", "de", "it", "pt", "ja", "zh", "ru")

# SQLite opens no path past 512 bytes, and side files and backups lengthen a name.
_MAX_PATH_BYTES = 400
_MAX_NAME_BYTES = 200


class Option(NamedTuple):
    name: str
    default: Any
    meaning: str
    choices: tuple[str, ...] = ()
    bounds: tuple[int, int] | None = None
    # What its texts are paths of.
    paths_of: Literal["file", "folder"] | None = None

    @property
    def expected(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.bounds:
            return f"a whole number from {self.bounds[0]:,} to {self.bounds[1]:,}"
        return _SHAPES[type(self.default)]

    def checked(self, value: Any) -> Any:
        """The value in its proper type. Text such as `"TRUE"` or `"500"` is read as what it spells."""
        result = value
        if isinstance(value, str) and self.choices:
            result = value.strip().lower()
        elif isinstance(value, str) and not isinstance(self.default, str):
            result = self._from_text(value)
        if isinstance(result, float) and result.is_integer():
            result = int(result)
        if not self._accepts(result):
            raise Refused(f"{self.name} must be {self.expected}, not {json.dumps(value)[:60]}.")
        if self.paths_of:
            for path in result if isinstance(result, list) else [result]:
                if fault := self._fault_in(path.strip()):
                    raise Refused(f"{self.name} must be a {self.paths_of}'s path, but {path[:60]!r} {fault}.")
        return result

    def _fault_in(self, path: str) -> str | None:
        if re.search(r"[\0-\x1f\ud800-\udc7f\udd00-\udfff]", path):
            return "holds a control character"
        if self.paths_of != "file":
            return None
        encoded = path.encode(errors="surrogateescape")
        if len(encoded) > _MAX_PATH_BYTES or max(map(len, encoded.split(b"/"))) > _MAX_NAME_BYTES:
            return "is too long"
        if path == "~" or (path and path.rpartition("/")[2] in ("", ".", "..")):
            return "names a folder"
        return None

    def _from_text(self, text: str) -> Any:
        if isinstance(self.default, bool):
            return _SWITCH_WORDS.get(text.strip().lower())
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return [text] if isinstance(self.default, list) else None

    def _accepts(self, value: Any) -> bool:
        if type(value) is not type(self.default):
            return False
        if self.choices:
            return value in self.choices
        if self.bounds:
            return bool(self.bounds[0] <= value <= self.bounds[1])
        return not isinstance(value, list) or all(isinstance(element, str) for element in value)


_SHAPES = {bool: "true or false", str: "text", list: "a list of texts", dict: "a JSON object"}
_SWITCH_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


_TABLE = (
    Option(
        "saved.maxSaved",
        200,
        "How many messages can be saved. Past 200, pi-recall stops reading the file.",
        bounds=(1, 10_000),
    ),
    Option("history.folders", [], "More folders that hold pi session files.", paths_of="folder"),
    Option("history.modelSearch", False, "Let the model search this project's past conversations."),
    Option("history.keepExpired", False, "Keep the redacted text of conversations that their agent deletes."),
    Option("notes.enabled", True, "Keep project notes in pi.md."),
    Option("notes.showBanner", True, "Show the notes banner when pi starts."),
    Option("notes.footerStatus", True, "Show the notes indicator in pi's footer."),
    Option("notes.promptRecall", False, "Offer the last session when pi starts."),
    Option("notes.autoGitignore", True, "Keep the notes out of git."),
    Option("notes.autoLog", True, "Write session start and end markers."),
    Option("notes.llmToolsEnabled", True, "Let the model use the punched_* tools."),
    Option("notes.language", "auto", "The language of notes and interface.", choices=("auto", *LANGUAGES)),
    Option("notes.mdStyle", "full", "How densely new entries are written.", choices=("full", "compact")),
    Option("notes.maxSessionHistory", 50, "Sessions kept in pi.md before archiving.", bounds=(1, 1000)),
    Option("notes.filename", "pi.md", "The name of the notes file."),
    Option("workspace.enabled", True, "Keep facts, lessons, plans and handoffs."),
    Option(
        "workspace.dbPath",
        ".pi/memory/earmark.sqlite",
        "The project's database, relative to its root.",
        paths_of="file",
    ),
    Option(
        "workspace.maxInjectedChars",
        8000,
        "The most memory that the model is given unasked in a turn.",
        bounds=(0, 1_000_000),
    ),
    Option("quote.format", "xml", "How a quote is written.", choices=QUOTE_FORMATS),
    Option("picker.theme", "auto", "The terminal's background.", choices=("auto", "dark", "light")),
    Option("picker.ascii", False, "Draw with ASCII characters only."),
    Option("picker.mouse", True, "Use the mouse wheel and clicks."),
    Option("picker.keys", {}, "Keys to use instead of the defaults, by action."),
)
OPTIONS = {option.name: option for option in _TABLE}


def find_option(name: str) -> Option | None:
    """By its full name, or by its last part where only one group has that, in any case."""
    wanted = name.strip().lower()
    found = [o for o in _TABLE if wanted in (o.name.lower(), o.name.partition(".")[2].lower())]
    return found[0] if len(found) == 1 else None
