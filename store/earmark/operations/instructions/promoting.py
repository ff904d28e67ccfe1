"""Appending a record to an instruction file, which is the only change that earmark makes to one."""

import difflib
import re
import stat
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from earmark import undo
from earmark.backend import Backend
from earmark.errors import Conflict, Refused
from earmark.item import Item
from earmark.kinds import PROMOTED_KINDS
from earmark.stores.checks import checked_text, refuse_keyed_secret
from earmark.stores.instructions.finder import MAX_BYTES
from earmark.stores.instructions.passages import as_bullet, front_matter, lines_of_code, split_lines
from earmark.stores.instructions.survey import with_key
from earmark.system import calls
from earmark.system.files import decode, encoding_of, make_folder, read_file, replace_file
from earmark.system.locks import locked
from earmark.text.clean import printable
from earmark.text.fences import code_blocks, with_fence_closed

HEADING = "## Remembered"

# How the tools that write such files mark them, near the top: in a comment, or in a line of its own.
_GENERATED = r"""(?imx)
    ^\ *<!--(?!.*\b(?:begin|start))(?:.*\bgenerated\b | .*\bdo\ not\ (?:edit|modify) | \ source:\ \.ruler/).*
    | ^[^\w\n]*(?:
        this\ \S+\ (?:is|was|has\ been)\ (?:auto\w*[-\ ]?)?generated
        | (?:auto\w*[-\ ]?|code\ )?generated(?:\ (?:by|from|with|file)\b | [^\w\n]*(?:$|do\ not))
        | do\ not\ (?:edit|modify)(?:\ this\ file | [^\w\n]*$ | \ (?:by\ hand|manually|directly))
    ).*
"""
_HEAD_LINES = 12
# The tools that leave no mark write every agent's file from one of these.
_SOURCE_FOLDERS = (".rulesync/rules", ".ruler")


class Promotion(NamedTuple):
    """What would be written. Nothing has been yet."""

    # As the person knows it, and where the bytes go: a link stays a link.
    path: Path
    real: Path
    # None if the file is new.
    before: bytes | None
    after: bytes
    # Where the record starts.
    line: int
    # The titles of the agents that will see it.
    agents: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def diff(self) -> str:
        texts = ("\n".join(split_lines(decode(each or b""))) for each in (self.before, self.after))
        old, new = (text.removesuffix("\n").split("\n") for text in texts)
        lines = difflib.unified_diff(
            old if self.before else [], new, str(self.path), str(self.path), lineterm="", n=2
        )
        return "\n".join(lines)


def promoted_text(item: Item) -> str:
    if item.kind not in PROMOTED_KINDS:
        raise Refused(
            f"{item.short_id} is of the kind {item.kind}, and only these can be promoted: "
            f"{', '.join(PROMOTED_KINDS)}. Make one of it with `earmark remember`."
        )
    refuse_keyed_secret(item.key, item.text)
    lines = with_key(item, with_fence_closed(printable(checked_text(item.text)))).split("\n")
    code = lines_of_code(lines)
    return "\n".join(line if at in code else _made_inert(line) for at, line in enumerate(lines))


def _made_inert(line: str) -> str:
    """Outside code, an agent would take `@name` for a file to import, and drop a comment."""
    pattern = r"(`[^`]*`)|(?<!\S)@[^\s`]*[\w/]|<!--"
    return re.sub(pattern, lambda found: found[1] or f"`{found[0]}`", line)


def refuse_marked_as_generated(path: Path, content: bytes | None) -> None:
    text = decode(content or b"")
    head = split_lines(text)[: front_matter(text).count("\n") + _HEAD_LINES]
    if mark := re.search(_GENERATED, "\n".join(head)):
        raise Refused(
            f'{path} is generated ("{printable(mark[0].strip())[:100]}"), so the line would be lost. '
            "Add it to the file's source, or name another file with --to."
        )


def refuse_output_of_rules(path: Path, checkout: Path) -> None:
    for source in (checkout / name for name in _SOURCE_FOLDERS):
        is_output = path.is_relative_to(checkout) and not path.is_relative_to(source)
        if is_output and source.is_dir() and not path.name.endswith(".local.md"):
            raise Refused(
                f"{path} is generated from {source}, so the line would be lost. Name a file there with --to."
            )


def appended(before: bytes | None, text: str, imports: Sequence[str] = ()) -> tuple[bytes, int]:
    """The file with the text as a last bullet, in its own encoding and line ends, and that bullet's line."""
    content = before or b""
    old = decode(content)
    lines = split_lines(old)
    blocks, code = code_blocks(lines), lines_of_code(lines)
    headings = [line.strip() for at, line in enumerate(lines) if line.startswith("#") and at not in code]
    added = [f"@{name}" for name in imports]
    if blocks and blocks[-1].end == len(lines):
        added.append(blocks[-1].fence)
    if headings[-1:] != [HEADING]:
        if added or "".join(lines[-2:]).strip():
            added.append("")
        added += [HEADING, ""]
    start = "\n" if lines[-1] else ""
    lead = start + "".join(f"{line}\n" for line in added)
    line_end = "\r\n" if 2 * old.count("\r\n") > old.count("\n") else "\n"
    addition = f"{lead}{as_bullet(text)}\n".replace("\n", line_end).encode(encoding_of(content))
    return content + addition, len(lines) + lead.count("\n")


def write(backend: Backend, promotion: Promotion) -> None:
    _change(backend, promotion.real, old=promotion.before, new=promotion.after)
    undo.note(partial(_change, backend, promotion.real, old=promotion.after, new=promotion.before))


def _change(backend: Backend, path: Path, *, old: bytes | None, new: bytes | None) -> None:
    """None stands for no file."""
    with locked(backend.paths, path):
        if read_file(path, 2 * MAX_BYTES) != old:
            raise Conflict(f"{path} has changed meanwhile, so nothing was written. Try again.")
        if new is None:
            path.unlink()
            return
        if old is None:
            # So that it gets the mode of any new file.
            make_folder(path.parent)
            path.touch()
        if path.stat().st_nlink == 1:
            replace_file(path, new, mode=stat.S_IMODE(path.stat().st_mode))
        else:
            _change_end(path, old or b"", new)


def _change_end(path: Path, old: bytes, new: bytes) -> None:
    """In place, since a new file would part from its hard links. One content is the start of the other."""
    with open(path, "r+b", buffering=0) as file:
        try:
            file.seek(len(old))
            file.write(new[len(old) :])
            file.truncate(len(new))
        except OSError:
            file.truncate(len(old))
            raise
        calls.flush_to_disk(file.fileno())
