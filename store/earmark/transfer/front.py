"""What the doors use of export, import and sync."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from earmark.backend import Backend
from earmark.transfer.exporting import Export, passed_over, take_snapshots
from earmark.transfer.importing import Import
from earmark.transfer.sync import Sync


class Transfer:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def export(self, scope: str) -> Export:
        problems: list[str] = []
        snapshots = take_snapshots(self._backend, scope, problems)
        return Export(scope, snapshots, list(dict.fromkeys(problems)), passed_over(self._backend, scope))

    def import_from(self, source: Path | BinaryIO, *, project: str | None, dry_run: bool) -> Import:
        job = Import(self._backend, project)
        if isinstance(source, Path):
            job.read_file(source)
        else:
            job.read_export(source, "The standard input")
        job.run(dry_run=dry_run)
        return job

    def sync(self, remote: str | None, name: str | None, send: Sequence[str] = ()) -> Sync:
        """The caller runs it, and so can still tell what arrived if the push fails."""
        return Sync(self._backend, remote, name, send)
