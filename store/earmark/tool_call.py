"""A call that an agent has made of one of its tools: which files it read, and which mistake it made.

A hook that has nothing to say loads this, so it imports nothing slow, not even `typing`.
"""

import os
import re

from earmark.mistakes import calls_in, mistake_key

# Programs that print a file, as opposed to searching, running or changing it.
_READERS = ("cat", "sed", "head", "tail", "nl", "bat", "less", "awk", "Get-Content")
# Programs that run the one named after them.
_WRAPPERS = ("rtk", "proxy", "sudo")
_MOST_COMMAND_CHARACTERS = 20_000


class ToolCall:
    """Either a reading tool's `path`, or a shell's `command` with its `output`."""

    def __init__(self, cwd: str, *, path: str = "", command: str = "", output: str = "") -> None:
        self._cwd = cwd
        self._path = path
        self._command = command[:_MOST_COMMAND_CHARACTERS]
        self._output = output

    def mistake_key(self) -> str | None:
        return mistake_key(self._command, self._output)

    def files_read(self) -> list[str]:
        """Their real paths. A link is named both as itself and as its target, since either may be cited."""
        found = []
        for path in filter(os.path.isfile, self._paths_named()):
            folder, name = os.path.split(path)
            found += [os.path.join(os.path.realpath(folder), name), os.path.realpath(path)]
        return list(dict.fromkeys(found))

    def _paths_named(self) -> list[str]:
        if self._path:
            # pi's model may put `@` before the path, and oh-my-pi's a choice of lines after it.
            spellings = (self._path, self._path.removeprefix("@").partition(":")[0])
            return [_absolute(spelling, self._cwd) for spelling in spellings]
        if not any(reader in self._command for reader in _READERS):
            return []
        paths, cwd = [], self._cwd
        for call in calls_in(self._command):
            program, *words = _unwrapped(call)
            if program == "cd" and words and os.path.isdir(_absolute(words[0], cwd)):
                cwd = _absolute(words[0], cwd)
            elif os.path.basename(program) in _READERS:
                paths += [_absolute(word, cwd) for word in _before_redirection(words)]
        return paths


def _unwrapped(call: tuple[str, ...]) -> list[str]:
    words = [re.sub(r"""\\(.)|['"]""", r"\1", word) if "\\" in word else word.strip("'\"") for word in call]
    while len(words) > 1 and words[0] in _WRAPPERS:
        del words[0]
    return words


def _before_redirection(words: list[str]) -> list[str]:
    """`cat a > b` only writes the second."""
    end = next((at for at, word in enumerate(words) if word in (">", ">>")), len(words))
    return words[:end]


def _absolute(name: str, cwd: str) -> str:
    return os.path.join(cwd, os.path.expanduser(name) if name.startswith("~/") else name)
