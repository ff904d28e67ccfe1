"""Runs the library's checks. One that fails becomes a finding, and the others still run."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from earmark.backend import Backend
from earmark.doctor import databases, files, global_records, losses, projects, stores
from earmark.doctor.finding import Finding, Level
from earmark.errors import EarmarkError, explain

# One repair can uncover the next: a restored pi.md needs its backup.
_MAX_PASSES = 4
_FAILURES = (EarmarkError, OSError, sqlite3.Error)

Check = Callable[[Backend], Iterable[Finding]]

# In the order of repair: nothing can be restored through a damaged store or a held lock.
_CHECKS: dict[str, Check] = {
    "Settings": stores.check_settings,
    "Permissions": files.check_permissions,
    "Locks": files.check_locks,
    "Personal data": databases.check_personal,
    "Index": databases.check_index,
    "Meaning": stores.check_meaning,
    "Project": projects.check_project,
    "Saved messages": stores.check_saved,
    "Notes": stores.check_notes,
    "Workspace": databases.check_workspace,
    "Losses": losses.check_losses,
    "Ignore rules": files.check_ignore_rules,
    "Backups": losses.check_backups,
    "Global records": global_records.check_global_records,
    "Gone projects": projects.check_gone_projects,
}


class Checkup(NamedTuple):
    # The state at the end, by area.
    findings: list[tuple[str, Finding]]
    repairs: list[str]

    @property
    def problems(self) -> int:
        return sum(finding.level == "problem" for _, finding in self.findings)

    def add(self, area: str, level: Level, message: str) -> None:
        self.findings.append((area, Finding(level, message)))

    def to_json(self) -> dict[str, Any]:
        listed = [{"area": area, **finding.to_json()} for area, finding in self.findings]
        return {"ok": not self.problems, "findings": listed, "repairs": self.repairs}


class Doctor:
    """`start_problems` are those met in finishing an import that was cut short."""

    def __init__(self, backend: Backend, start_problems: Sequence[str] = ()) -> None:
        self._backend = backend
        self._start_problems = start_problems

    def check(self, *, fix: bool) -> Checkup:
        checkup = Checkup([], [])
        for _ in range(_MAX_PASSES):
            done = len(checkup.repairs)
            checkup.findings.clear()
            for area, check in _CHECKS.items():
                for finding in self._findings(check):
                    checkup.findings.append((area, _repair(finding, checkup.repairs) if fix else finding))
            if len(checkup.repairs) == done:
                break
        for problem in self._start_problems:
            checkup.add("Import", "problem", problem)
        return checkup

    def _findings(self, check: Check) -> list[Finding]:
        findings: list[Finding] = []
        try:
            findings.extend(check(self._backend))
        except _FAILURES as error:
            findings.append(Finding("problem", explain(error)))
        return findings


def _repair(finding: Finding, repairs: list[str]) -> Finding:
    try:
        if finding.fix:
            repairs.append(finding.fix())
    except _FAILURES as error:
        return Finding("problem", f"{finding.message} The repair failed: {explain(error)}")
    return finding
