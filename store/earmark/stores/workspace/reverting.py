"""Which fields take a write to a record back, given what has become of the record since."""

from collections.abc import Collection
from typing import Any

from earmark import clock
from earmark.errors import Conflict
from earmark.stores.workspace.model import Record, RowChange

# Who last stated a record, and when. A later change to these is kept, and stands in nobody's way.
_PROVENANCE = ("time", "author", "agent", "session", "branch", "cwd")
_CONTENT = ("kind", "text", "key", "status", "tags", "pinned")
_COUNTERS = ("updated", "revision")


def reverting_fields(change: RowChange, current: Record, added: Collection[str]) -> dict[str, Any]:
    """What was added goes to the trash. `added` has the ids of all that came with the same transaction."""
    before, after = change
    if before is None:
        if after.source in added or after.target in added:
            # A link is hidden with its end, and comes back with it.
            return {}
        details = {**after.details, "with_plan": True} if after.plan in added else after.details
        before = after._replace(trashed=clock.now(), details=details)
    old, new, now = before._asdict(), after._asdict(), current._asdict()
    written = [name for name in old if old[name] != new[name] and name not in _COUNTERS]
    if "trashed" in written and bool(current.trashed) == bool(before.trashed):
        return {}
    guarded = [name for name in written if name not in _PROVENANCE and now[name] != old[name]]
    if before.trashed:
        guarded += _CONTENT
    if any(now[name] != new[name] for name in (*guarded, "trashed")):
        raise Conflict(f"The {current.kind} was changed elsewhere meanwhile.")
    return {name: old[name] for name in written if now[name] == new[name]}
