"""Runs the library's checks. One that fails becomes a finding, and the others still run."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

from earmark.backend import Backend
from earmark.doctor import databases, files, losses, stores
from earmark.doctor.finding import Finding
from earmark.errors import EarmarkError, explain
from earmark.merge.project_files import ProjectFiles
from earmark.search.engine import Search

# One repair can uncover the next: a restored pi.md needs its backup.
_MAX_PASSES = 3

Check = Callable[[ProjectFiles, Search], Iterable[Finding]]

# In the order of repair: nothing can be restored through a damaged store or a held lock.
_CHECKS: dict[str, Check] = {
    "Settings": stores.check_settings,
    "Permissions": files.check_permissions,
    "Locks": files.check_locks,
    "Personal data": databases.check_personal,
    "Index": databases.check_index,
    "Saved messages": stores.check_saved,
    "Notes": stores.check_notes,
    "Workspace": databases.check_workspace,
    "Losses": losses.check_losses,
    "Ignore rules": files.check_ignore_rules,
    "Backups": losses.check_backups,
}


class Checkup(NamedTuple):
    # The state at the end, by area.
    findings: list[tuple[str, Finding]]
    repairs: list[str]


def check_up(stores: Backend, search: Search, *, fix: bool) -> Checkup:
    repairs: list[str] = []
    for _ in range(_MAX_PASSES):
        done = len(repairs)
        findings = [
            (area, finding)
            for area, check in _CHECKS.items()
            for finding in _run(check, ProjectFiles(stores), search, repairs if fix else None)
        ]
        if len(repairs) == done:
            break
    return Checkup(findings, repairs)


def _run(
    check: Check, project_files: ProjectFiles, search: Search, repairs: list[str] | None
) -> list[Finding]:
    findings: list[Finding] = []
    try:
        findings.extend(check(project_files, search))
    except (EarmarkError, OSError, sqlite3.Error) as error:
        findings.append(Finding("problem", explain(error)))
    for position, finding in enumerate(findings):
        if finding.fix and repairs is not None:
            try:
                repairs.append(finding.fix())
            except (EarmarkError, OSError, sqlite3.Error) as error:
                findings[position] = Finding(
                    "problem", f"{finding.message} The repair failed: {explain(error)}"
                )
    return findings
