"""Custom commands. Some agents give the filled-in template as the prompt, and only its file tells that apart."""

import os
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from earmark.history.discovery import find_files
from earmark.history.model import Transcript
from earmark.history.records import first_string, read_small_file

_FRONT_MATTER = r"(?s)\A---\n.*?\n---\n"
# Arguments, and what the agent fills in from a shell command or a file.
_GAP = r"(\$ARGUMENTS|\$@|\$\d|\$\{(?:\d+|@|ARGUMENTS):[^}]*\}|\{\{args\}\}|!`[^`]*`|[!@]\{[^}]*\})"
# A person may well type a shorter template's words themselves.
_SHORTEST_TEMPLATE = 30


class Templates:
    def __init__(self, folders: Iterable[str]) -> None:
        self._folders = folders

    def as_typed(self, prompt: str) -> str:
        """`/name arguments` for a prompt that a template made, else the prompt."""
        for name, pieces in self._by_name.items():
            if (arguments := _arguments(prompt.strip(), pieces)) is not None:
                return " ".join([f"/{name}", *filter(None, dict.fromkeys(arguments))])
        return prompt

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return {
            os.path.splitext(os.path.basename(found.key))[0]: pieces
            for found in find_files(self._folders, (".md", ".toml"), depth=2)
            if (pieces := _pieces(found))
        }


# Every transcript of a project asks for the same files.
@lru_cache(maxsize=256)
def _pieces(file: Transcript) -> list[str]:
    """Fixed text and gaps in turn. Empty if the file is no use."""
    text = read_small_file(file.key).replace("\r\n", "\n")
    if file.key.endswith(".toml"):
        import tomllib  # Slow to import.

        try:
            text = first_string(tomllib.loads(text), "prompt")
        except ValueError:
            return []
    pieces = re.split(_GAP, re.sub(_FRONT_MATTER, "", text).strip())
    return pieces if len("".join(pieces[::2])) >= _SHORTEST_TEMPLATE else []


def _arguments(prompt: str, pieces: list[str]) -> list[str] | None:
    """What fills the gaps, and what follows the template. None if the prompt is not made of it."""
    if not prompt.startswith(pieces[0].rstrip()):
        return None
    arguments, rest = [], prompt[len(pieces[0]) :]
    for at in range(1, len(pieces), 2):
        gap, fixed, filling = pieces[at], pieces[at + 1].strip(), ""
        if fixed:
            # A template may end in a mere full stop, which the arguments can hold too.
            split = rest.rpartition if at + 2 == len(pieces) else rest.partition
            filling, is_there, rest = split(fixed)
            if not is_there:
                return None
        is_default = gap.endswith(f":-{filling.strip()}}}")
        if not (gap.startswith(("!", "@")) or is_default):
            arguments.append(filling.strip())
    return [*arguments, rest.strip()]
