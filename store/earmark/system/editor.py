"""The user's real editor, also when `$VISUAL` names earmark's editor command."""

import os
import shlex
import shutil

from earmark.errors import Refused

_VARIABLES = ("EARMARK_EDITOR", "VISUAL", "EDITOR")
_USUAL_EDITORS = ("editor", "nano", "vi")


def real_editor() -> list[str]:
    """The arguments that start it; add the file. It runs through the shell, as it does for git."""
    named = {variable: os.environ.get(variable, "").strip() for variable in _VARIABLES}
    ours = [variable for variable, command in named.items() if _is_earmark(command)]
    chosen = (command for variable, command in named.items() if command and variable not in ours)
    editor = next(chosen, None) or next(filter(shutil.which, _USUAL_EDITORS), None)
    if editor is None:
        raise Refused("No editor was found. Name yours in the variable EARMARK_EDITOR.")
    command = shlex.quote(editor) if os.path.isabs(editor) and os.path.isfile(editor) else editor
    # A wrapper such as sensible-editor reads the variables again, and would come straight back to us.
    forget = f"unset {' '.join(ours)}; " if ours else ""
    return ["/bin/sh", "-c", f'{forget}{command} "$@"', editor]


def _is_earmark(command: str) -> bool:
    names = (os.path.basename(word.strip("'\"")) for word in command.split())
    return any(name in ("earmark", "earmark-visual", "earmark_cli") for name in names)
