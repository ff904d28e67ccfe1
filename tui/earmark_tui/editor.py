"""The user's real editor, also when `$VISUAL` names earmark's editor command."""

import os
import shlex
import shutil

from earmark.errors import Refused

_VARIABLES = ("EARMARK_EDITOR", "VISUAL", "EDITOR")
_USUAL_EDITORS = ("editor", "nano", "vi")
_WITH_GOTO = {"code", "code-insiders", "codium", "cursor", "windsurf"}
_WITH_COLON = {"subl", "zed", "hx"}


def real_editor() -> list[str]:
    """The arguments that start it; add the file. It runs through the shell, as it does for git."""
    commands = {variable: os.environ.get(variable, "").strip() for variable in _VARIABLES}
    ours = [variable for variable, command in commands.items() if _is_earmark(command)]
    others = [command for command in commands.values() if command and not _is_earmark(command)]
    editor = others[0] if others else _usual_editor()
    is_program_path = os.path.isabs(editor) and os.path.isfile(editor)
    command = shlex.quote(editor) if is_program_path else editor
    # A wrapper such as sensible-editor reads the variables again, and would come straight back to us.
    if ours:
        command = f"unset {' '.join(ours)}; {command}"
    return ["/bin/sh", "-c", f'{command} "$@"', editor]


def real_editor_at(path: str, line: int) -> list[str]:
    """The arguments that open the file at a line. Most editors take `+LINE` for that."""
    command = real_editor()
    names = {os.path.basename(word.strip("'\"")).removesuffix(".exe") for word in command[-1].split()}
    if names & _WITH_GOTO:
        return [*command, "--goto", f"{path}:{line}"]
    if names & _WITH_COLON:
        return [*command, f"{path}:{line}"]
    return [*command, f"+{line}", path]


def _usual_editor() -> str:
    for editor in _USUAL_EDITORS:
        if shutil.which(editor):
            return editor
    raise Refused("No editor was found. Name yours in the variable EARMARK_EDITOR.")


def _is_earmark(command: str) -> bool:
    names = (os.path.basename(word.strip("'\"")) for word in command.split())
    return any(name in ("earmark", "earmark-visual", "earmark_cli") for name in names)
