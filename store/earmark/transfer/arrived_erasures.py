"""Telling the erase sequence what was erased elsewhere. Only digests arrive, so the texts are found here."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from earmark.merge.losses import only_copies, read_copy
from earmark.merge.plan import MergePlan
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import Snapshot
from earmark.operations.summaries import distinctive_lines, without
from earmark.stores.base import EraseTarget
from earmark.stores.notes.document import Document
from earmark.stores.notes.entries import read_entries
from earmark.stores.saved.merge import MESSAGE_PREFIX
from earmark.stores.workspace.handoff_layout import passages_in
from earmark.system.backup_folders import copies_of_former_projects
from earmark.system.backup_text import cut_out, holding_any


def erase_target(plan: MergePlan) -> EraseTarget | None:
    """What was erased on the other side and is here still."""
    old, erased = plan.rows.old, [line.item for line in plan.saved.erased]
    histories = old.histories()
    texts = [*plan.unheard.cut, *_in_backups(plan)]
    handoffs: dict[str, list[str]] = {}
    gone = [record for id_, record in old.records.items() if id_ not in plan.rows.new.records]
    for record in gone:
        events = histories.get(record.id, {}).values()
        versions = list(filter(None, [record.text, *(event.before.get("text", "") for event in events)]))
        if record.kind == "handoff":
            seen = [line for version in versions for line in plan.unheard.seen_lines(record.id, version)]
            handoffs.setdefault(record.session or "", []).append("\n".join(seen))
        elif record.id not in plan.unheard.marked:
            texts += versions
    texts = list(dict.fromkeys(filter(None, texts)))
    said = passages_in(text for versions in handoffs.values() for text in versions)
    messages = {item.message_id for item in erased if item.message_id}
    tombstones = plan.saved.new_tombstones
    messages |= {id_.removeprefix(MESSAGE_PREFIX) for id_ in tombstones if id_.startswith(MESSAGE_PREFIX)}
    saved_again = {line.item.message_id for line in plan.saved.new}
    if not (texts or erased or gone or messages):
        return None
    return EraseTarget(
        texts=texts,
        handoffs=handoffs,
        passages=[*texts, *said],
        message_ids=sorted(id_ for id_ in messages if id_ not in saved_again),
        saved_ids=[item.id for item in erased],
        message_texts=[item.text for item in erased if item.message_id not in saved_again],
    )


def cut_from_only_copies(project: ProjectFiles, target: EraseTarget) -> None:
    """A purge is refused while the only copy of lost memory holds its text, but a sync must go on."""
    if lines := distinctive_lines(target.texts):
        holds_a_line = holding_any(lines)
        for copy in only_copies(project):
            if holds_a_line(copy.path):
                with suppress(sqlite3.Error):
                    cut_out(copy.path, partial(without, lines))


def _in_backups(plan: MergePlan) -> Iterator[str]:
    """A line that was deleted or changed here long ago may be nowhere else."""
    if not plan.unheard:
        return
    project = plan.input.project
    written_again = plan.unheard.phrases_in(_texts_in(plan.input.theirs))
    for copy in dict.fromkeys([*project.backups.copies(), *copies_of_former_projects(project.backend.paths)]):
        if snapshot := read_copy(project, copy):
            for text in _texts_in(snapshot):
                yield from plan.unheard.lines_in(text, written_again)


def _texts_in(snapshot: Snapshot) -> Iterator[str]:
    for text in snapshot.notes.values():
        for entry in read_entries(Document(text)):
            is_part = entry.kind == "note" and entry.fields["section"]
            yield entry.fields["body"] if is_part else entry.text
    yield from (record.text for record in snapshot.rows.records.values())
    yield from (event.before.get("text", "") for event in snapshot.rows.events.values())
