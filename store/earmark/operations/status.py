"""What is stored and where, as JSON values."""

import contextlib
from pathlib import Path
from typing import Any

from earmark.history import kept
from earmark.kinds import MESSAGE_KINDS, NOTE_KINDS, RECORD_KINDS
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.stores.directory import Stores


def status(stores: Stores, search: Search) -> dict[str, Any]:
    return {
        "project": str(stores.project.root),
        "saved": saved_status(stores),
        "history": history_status(stores, search),
        "notes": _store_status(stores, search, stores.notes.path, stores.notes.enabled, NOTE_KINDS),
        "workspace": workspace_status(stores, search),
        "index": {"path": str(stores.paths.cache), "bytes": _size(stores.paths.cache)},
        "settings": str(stores.settings.user_file),
    }


def saved_status(stores: Stores) -> dict[str, Any]:
    saved, limits = stores.saved.load(), stores.saved.limits
    return {
        "path": str(stores.saved.path),
        "count": len(saved.lines),
        "limit": limits.messages,
        "bytes": saved.size,
        "byte_limit": limits.size,
        "read_only": saved.read_only,
        "problem": saved.problem,
        "warning": saved.warning,
    }


def workspace_status(stores: Stores, search: Search) -> dict[str, Any]:
    return _store_status(stores, search, stores.workspace.path, stores.workspace.enabled, RECORD_KINDS)


def history_status(stores: Stores, search: Search) -> dict[str, Any]:
    conversations, problems = search.transcripts()
    sessions = {found.conversation[:2] for found in conversations}
    agents = {
        agent: {
            "conversations": sum(agent == other for other, _ in sessions),
            "messages": search.count(Query(f"agent:{agent}", "all", MESSAGE_KINDS)),
        }
        for agent in sorted({agent for agent, _ in sessions})
    }
    return {"agents": agents, "problems": problems, "advice": kept.advice(stores.paths, stores.settings)}


def _store_status(
    stores: Stores, search: Search, path: Path | None, enabled: bool, kinds: tuple[str, ...]
) -> dict[str, Any]:
    counts = {kind: search.count(Query(kinds=(kind,))) for kind in kinds}
    return {
        "enabled": enabled,
        "path": str(path) if path else None,
        "exists": path is not None and path.exists(),
        "trusted": path is None or stores.policy.is_trusted(path),
        "counts": {kind: count for kind, count in counts.items() if count},
    }


def _size(folder: Path) -> int:
    with contextlib.suppress(OSError):
        return sum(file.stat().st_size for file in folder.glob("*.sqlite"))
    return 0
