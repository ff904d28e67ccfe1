"""The files that a command line writes out in full, by `cat > FILE <<EOF` and the like."""

import re
from collections.abc import Iterator

from earmark.history.diffs import new_file
from earmark.history.records import absolute
from earmark.system.paths import is_within

# No path with a variable or a pattern, since only the shell knew what that named.
_PATH = r"""(?:'[^'\n]+'|"[^"$`\n]+"|[^\s;&|<>'"$`*()]+)"""
_TARGET = rf"(?:>>? *|tee (?:-a )?)({_PATH})"
# A step of a command line that changes the directory, or that a here-document follows.
_STEP = (
    r"(?m)(?:^|[;&(]) *+(?:cd ([^;&|\n]+)"
    r"""|([^;&(\n<]*+)<<-? ?['"]?(\w++)['"]?(.*+)\n?((?s:.*?))(?:^[ \t]*\3$|\Z))"""
)


def here_documents(command: str, top: str | None) -> Iterator[tuple[str, str]]:
    """Each one's absolute path, and its lines as the hunks of a diff. Those outside `top` are scratch files."""
    if top is None or "<<" not in command:
        return
    cwd: str | None = top
    for folder, before, _, after, content in re.findall(_STEP, command):
        if folder:
            is_known = re.fullmatch(_PATH, folder.strip()) and folder.strip() != "-"
            cwd = absolute(_unquoted(folder), cwd) if is_known else None
        elif target := re.match(
            rf"(?:cat *(?:\| *)?)?{_TARGET}(?: *> */dev/null)? *(?:$|[;&])", before + after
        ):
            path = absolute(_unquoted(target[1]), cwd)
            if content and is_within(path, top):
                yield path, new_file(content)


def _unquoted(word: str) -> str:
    return word.strip().strip("'\"")
