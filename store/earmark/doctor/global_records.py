"""The checks of a project's database, for that of the global records."""

from collections.abc import Iterator

from earmark.backend import Backend
from earmark.doctor.databases import check_workspace
from earmark.doctor.finding import Finding
from earmark.doctor.losses import check_backups, check_losses


def check_global_records(backend: Backend) -> Iterator[Finding]:
    """It says nothing to someone who has never had any."""
    home = backend.global_home
    if not home.database.path.exists() and not home.database.backups.copies():
        return
    yield from check_workspace(home)
    for check in (check_losses, check_backups):
        yield from (finding for finding in check(home) if finding.level != "ok")
