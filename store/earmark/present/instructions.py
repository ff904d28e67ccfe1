"""Instruction files and promotions, in words."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.present.describe import brief, folder
from earmark.text.clean import one_line, printable
from earmark.text.translate import _

if TYPE_CHECKING:
    from earmark.operations.instructions.front import InstructionFile
    from earmark.operations.instructions.promoting import Promotion

_WHEN = {"subfolder": " (on reading a file there)", "memory": " (written by the agent)"}


def listing(files: Sequence["InstructionFile"], cwd: Path, home: Path) -> str:
    if not files:
        return "No agent has an instruction file here. `earmark promote ID` starts an AGENTS.md."
    rows = []
    for file in files:
        agents = ", ".join(file.agents) + _WHEN.get(file.origin, "") if file.agents else "no agent"
        rows += [short_path(file.path, cwd, home), f"  loaded by {agents}"]
        for problem in file.problems:
            rows.append(f"  ! {one_line(problem.text)}")
            if problem.quoted:
                rows.append(f"    > {brief(problem.quoted)}")
    return "\n".join(rows)


def short_path(path: Path | str, cwd: Path, home: Path) -> str:
    if Path(path).is_relative_to(cwd):
        return one_line(str(Path(path).relative_to(cwd)))
    return folder(str(path), home)


def readers(promotion: "Promotion") -> str:
    rows = [_("Warning: {text}", text=warning) for warning in promotion.warnings]
    if promotion.agents:
        rows.insert(0, _("Who will see it: {agents}.", agents=", ".join(promotion.agents)))
    return "\n".join(rows)


def added_lines(promotion: "Promotion") -> str:
    """The diff without its head and context, for where there is little room."""
    return printable("\n".join(line for line in promotion.diff.split("\n")[2:] if line.startswith("+")))


def question(promotion: "Promotion", cwd: Path, home: Path) -> str:
    return _("Add this to {path}?", path=short_path(promotion.path, cwd, home))


def promoted(promotion: "Promotion", cwd: Path, home: Path) -> str:
    return _("Added at {place}.", place=f"{short_path(promotion.path, cwd, home)}:{promotion.line}")
