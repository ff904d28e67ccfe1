"""The lines that tell of an import, a sync and a checkup."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from earmark.item import SHORT_ID_LENGTH
from earmark.text.clean import counted, one_line

if TYPE_CHECKING:
    from earmark.doctor.checkup import Checkup
    from earmark.merge.report import Report
    from earmark.transfer.importing import Import
    from earmark.transfer.sync import Sync


def import_lines(imported: "Import", *, dry_run: bool) -> Iterator[str]:
    for line in imported.mapping:
        yield f"Read {one_line(line)}"
    if imported.report.here.any:
        yield f"{'Would import' if dry_run else 'Imported'}: {imported.report.here}."
    else:
        yield "Nothing to import: no change."
    yield from _remarks(imported.report)


def sync_lines(sync: "Sync", *, dry_run: bool) -> Iterator[str]:
    received, sent = ("Would receive", "Would send") if dry_run else ("Received", "Sent")
    yield f"Project {sync.name} at {one_line(sync.remote)}"
    yield f"{received}: {sync.received.here}.\n{sent}: {sync.sent}."
    yield from _remarks(sync.received)
    for held in sync.held:
        yield (
            f"Held back: {one_line(held.where)} seems to hold a secret ({held.looks_like}). "
            f"To send it anyway: earmark sync --send {one_line(held.id[:SHORT_ID_LENGTH])}"
        )


def new_project_hint(other_names: list[str]) -> str:
    return (
        f"This project is new to the remote, which also holds: {one_line(', '.join(other_names))}. "
        "If it is one of those, sync with --name."
    )


def _remarks(report: "Report") -> Iterator[str]:
    for conflict in report.conflicts:
        yield f"\nChanged on both sides: {one_line(conflict.where)}"
        for label, text in zip("12", conflict.versions, strict=True):
            yield f"  {label}: " + "\n     ".join(text.splitlines() or ["(deleted)"])
        yield f"  {conflict.outcome}"
    if report.marked_elsewhere:
        yield "Another machine kept two versions of a record; `earmark search tag:conflict` shows them."
    for remark in report.left_out:
        yield f"Left out: {one_line(remark)}"


def checkup_lines(checkup: "Checkup") -> Iterator[str]:
    for repair in checkup.repairs:
        yield f"{'fixed':<8} {one_line(repair)}"
    for area, finding in checkup.findings:
        level = finding.level.upper() if finding.level == "problem" else finding.level
        yield f"{level:<8} {area:<15} {one_line(finding.message)}{' [--fix]' if finding.fix else ''}"
    is_fixable = any(finding.fix for _, finding in checkup.findings)
    advice = " `earmark doctor --fix` repairs what is marked [--fix]." if is_fixable else ""
    yield f"\n{counted(checkup.problems, 'problem') if checkup.problems else 'No problems'}.{advice}"
