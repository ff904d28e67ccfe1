"""What is stored and where, as JSON values."""

import contextlib
from pathlib import Path
from typing import Any

from earmark.history import kept
from earmark.item import NOTE_KINDS, RECORD_KINDS
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.sources import Sources


def status(sources: Sources, search: Search) -> dict[str, Any]:
    saved, limits = sources.saved.load(), sources.saved.limits

    def store(path: Path | None, enabled: bool, kinds: tuple[str, ...]) -> dict[str, Any]:
        counts = {kind: search.count(Query(kinds=(kind,))) for kind in kinds}
        return {
            "enabled": enabled,
            "path": path and str(path),
            "exists": path is not None and path.exists(),
            "trusted": path is None or sources.is_trusted(path),
            "counts": {kind: count for kind, count in counts.items() if count},
        }

    return {
        "project": str(sources.project.root),
        "saved": {
            "path": str(sources.saved.path),
            "count": len(saved.lines),
            "limit": limits.messages,
            "bytes": saved.size,
            "byte_limit": limits.size,
            "read_only": saved.read_only,
            "problem": saved.problem,
            "warning": saved.warning,
        },
        "history": history_status(sources, search),
        "notes": store(sources.notes.path, sources.notes.enabled, NOTE_KINDS),
        "workspace": store(sources.workspace.path, sources.workspace.enabled, RECORD_KINDS),
        "index": {"path": str(sources.paths.cache), "bytes": _size(sources.paths.cache)},
        "settings": str(sources.settings.user_file),
    }


def history_status(sources: Sources, search: Search) -> dict[str, Any]:
    conversations, problems = search.transcripts()
    sessions = {found.conversation[:2] for found in conversations}
    agents = {
        agent: {
            "conversations": sum(agent == other for other, _ in sessions),
            "messages": search.count(Query(f"agent:{agent}", "all", ("message", "saved"))),
        }
        for agent in sorted({agent for agent, _ in sessions})
    }
    return {"agents": agents, "problems": problems, "advice": kept.advice(sources.paths, sources.settings)}


def _size(folder: Path) -> int:
    with contextlib.suppress(OSError):
        return sum(file.stat().st_size for file in folder.glob("*.sqlite"))
    return 0
