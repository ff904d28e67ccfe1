"""What a model is told after a tool call: the lesson about its mistake, and the records that cite what it read.

It asks the databases, and never the index.
"""

from collections.abc import Iterator
from pathlib import Path

from earmark.backend import Backend
from earmark.context.block import Block, Entry, Injection, Weigh, make_entry
from earmark.context.injection import Context, Versions
from earmark.mistakes import KEY_PREFIX
from earmark.policy import RECALLED_KINDS
from earmark.stores.workspace import cued
from earmark.tool_call import ToolCall

_MOST_READ = 200
# Of a turn's budget, the files that were read leave this much for a lesson.
_LESSONS_SHARE = 0.1


def recall_at(
    backend: Backend, call: ToolCall, seen: Versions, *, spent: int, limit: int | None, weigh: Weigh
) -> Block:
    context, backend = Context(backend), backend.for_model()
    if not context.budget:
        return Block()
    lessons = list(_lessons(backend, call))
    if not lessons:
        spent += int(context.budget * _LESSONS_SHARE)
    return context.fitted_news(
        [*lessons, *_citing(backend, call)], seen, spent=spent, limit=limit, weigh=weigh
    )


def waiting(backend: Backend, told: Injection) -> list[Entry]:
    """What some call would bring to a model that was `told` that, the newest first."""
    if not Context(backend).budget:
        return []
    entries = []
    for home in backend.for_model().record_homes():
        for item in cued.newest(home.table, _MOST_READ):
            occasions = [f"{name} is read" for name in item.details.get("files", ())]
            if (item.key or "").lower().startswith(KEY_PREFIX):
                if item.is_global and backend.workspace.with_key(item.key or ""):
                    continue
                occasions.insert(0, "a command fails in this way")
            entries.append(make_entry(item, f"when {', or '.join(occasions)}"))
    seen = told.briefing.versions | told.recall.versions
    return [entry for entry in entries if entry.item.id not in seen]


def _lessons(backend: Backend, call: ToolCall) -> Iterator[Entry]:
    key = call.mistake_key()
    lesson = backend.record_with_key(key) if key else None
    if lesson and lesson.kind in RECALLED_KINDS:
        yield make_entry(lesson, "the command failed as it has before")


def _citing(backend: Backend, call: ToolCall) -> Iterator[Entry]:
    project = backend.project
    for path in map(Path, call.files_read()):
        if not path.is_relative_to(project.checkout):
            continue
        name = str(project.place_of(path))
        for item in cued.citing(backend.table, name, _MOST_READ):
            yield make_entry(item, f"it cites {name}")
