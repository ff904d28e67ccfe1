"""Custom commands. Some agents record the filled-in template as the prompt, and only its file tells that apart."""

import os
import re
from collections.abc import Iterable

from earmark.history.discovery import find_files
from earmark.history.records import read_small_file

_FRONT_MATTER = re.compile(r"(?s)\A---\n.*?\n---\n")
# Arguments, and the output of a shell command.
_GAP = re.compile(r"(\$ARGUMENTS|\$@|\$\d|!`[^`]*`)")
# A person may well type a shorter template's words themselves.
_SHORTEST_TEMPLATE = 30


class Templates:
    def __init__(self, folders: Iterable[str]) -> None:
        # By the command's name: fixed text and gaps in turn.
        self._pieces: dict[str, list[str]] = {}
        for found in find_files(folders, (".md",), depth=2):
            body = _FRONT_MATTER.sub("", read_small_file(found.key).replace("\r\n", "\n")).strip()
            pieces = _GAP.split(body)
            if len("".join(pieces[::2])) >= _SHORTEST_TEMPLATE:
                self._pieces[os.path.basename(found.key)[: -len(".md")]] = pieces

    def as_typed(self, prompt: str) -> str:
        """`/name arguments` for a prompt that a template made, else the prompt."""
        for name, pieces in self._pieces.items():
            if (arguments := _arguments(prompt.strip(), pieces)) is not None:
                return " ".join([f"/{name}", *filter(None, dict.fromkeys(arguments))])
        return prompt


def _arguments(prompt: str, pieces: list[str]) -> list[str] | None:
    """What fills the gaps, and what follows the template. None if the prompt is not made of it."""
    if not prompt.startswith(pieces[0].rstrip()):
        return None
    arguments, rest = [], prompt[len(pieces[0]) :]
    for gap, fixed in zip(pieces[1::2], map(str.strip, pieces[2::2]), strict=True):
        filling = ""
        if fixed:
            filling, is_there, rest = rest.partition(fixed)
            if not is_there:
                return None
        if gap.startswith("$"):
            arguments.append(filling.strip())
    return [*arguments, rest.strip()]
