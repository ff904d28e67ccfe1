"""What is stored and where, as JSON values."""

import contextlib
from collections import Counter
from pathlib import Path
from typing import Any

from earmark.backend import Backend
from earmark.errors import StoreError
from earmark.history import expiry
from earmark.kinds import MESSAGE_KINDS, NOTE_KINDS, RECORD_KINDS
from earmark.search.query import Query


def status(backend: Backend) -> dict[str, Any]:
    return {
        "project": str(backend.project.root),
        "saved": saved_status(backend),
        "history": history_status(backend),
        "notes": _store_status(backend, backend.notes_setup.path, backend.notes_setup.enabled, NOTE_KINDS),
        "workspace": workspace_status(backend),
        "index": {"path": str(backend.paths.cache), "bytes": _size(backend.paths.cache)},
        "settings": str(backend.settings.user_file),
    }


def saved_status(backend: Backend) -> dict[str, Any]:
    saved, limits = backend.saved.load(), backend.saved.limits
    return {
        "path": str(backend.saved.path),
        "count": len(saved.lines),
        "limit": limits.messages,
        "bytes": saved.size,
        "byte_limit": limits.size,
        "read_only": saved.read_only,
        "problem": saved.problem,
        "warning": saved.warning,
    }


def workspace_status(backend: Backend) -> dict[str, Any]:
    """Global records are counted apart, since they are not in this file."""
    status = _store_status(backend, backend.workspace.path, backend.workspace.enabled, RECORD_KINDS)
    counts = Counter(status["counts"])
    with contextlib.suppress(StoreError):
        for home in backend.record_homes()[1:]:
            of_kinds = Counter(
                {kind: n for kind, n in home.workspace.counts().items() if kind in RECORD_KINDS}
            )
            counts = counts - of_kinds + Counter({"global": of_kinds.total()})
    return status | {"counts": dict(counts)}


def history_status(backend: Backend) -> dict[str, Any]:
    conversations, problems = backend.search.transcripts.all(), backend.search.transcripts.problems()
    sessions = {found.conversation[:2] for found in conversations}
    agents = {
        agent: {
            "conversations": sum(agent == other for other, _ in sessions),
            "messages": backend.search.count(Query(f"agent:{agent}", "all", MESSAGE_KINDS)),
        }
        for agent in sorted({agent for agent, _ in sessions})
    }
    return {"agents": agents, "problems": problems, "advice": expiry.advice(backend.paths, backend.settings)}


def _store_status(
    backend: Backend, path: Path | None, enabled: bool, kinds: tuple[str, ...]
) -> dict[str, Any]:
    counts = {kind: backend.search.count(Query(kinds=(kind,))) for kind in kinds}
    return {
        "enabled": enabled,
        "path": str(path) if path else None,
        "exists": path is not None and path.exists(),
        "trusted": path is None or backend.policy.is_trusted(path),
        "counts": {kind: count for kind, count in counts.items() if count},
    }


def _size(folder: Path) -> int:
    with contextlib.suppress(OSError):
        return sum(file.stat().st_size for file in folder.glob("*.sqlite"))
    return 0
