"""The mistakes in calling a command that the index of transcripts holds, and what was run after each."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from earmark.item import Item
from earmark.mistakes import Mistake, mistake_in
from earmark.search.families import families_by_transcript, holders
from earmark.search.history import HistoryIndex
from earmark.search.index import EVERYTHING
from earmark.search.order import FAILURES, TIME_MASK, Use, has_use_sql
from earmark.search.selection import Selection

_MOST_RETRIES = 3
# Of one mistake, only so many of the latest failures here, and as many elsewhere, are followed up.
_MOST_FOLLOWED = 25
# Answers stand among the commands, and are passed over.
_MOST_READ = 8


class Failure(NamedTuple):
    mistake: Mistake
    command: Item
    # The same for a conversation, its forks and its subagents.
    conversation: int
    is_in_project: bool
    # The next few commands, up to an edit or a prompt.
    retries: list[Item]


def failures_by_key(
    history: HistoryIndex, project: Selection, skip: Collection[int]
) -> dict[str, list[Failure]]:
    """Each mistake that was made in `project`, with its failures in all projects, the latest first."""
    return history.remembered("mistakes", (project, skip), lambda: _failures_by_key(history, project, skip))


def _failures_by_key(
    history: HistoryIndex, project: Selection, skip: Collection[int]
) -> dict[str, list[Failure]]:
    rowids = history.newest(Selection().of_uses(FAILURES), EVERYTHING, skip)
    commands = history.items(rowids)
    by_key: dict[str, dict[int, Mistake]] = defaultdict(dict)
    for rowid in rowids:
        line = commands[rowid].command_line
        if mistake := mistake_in(line, commands[rowid].text[len(line) :]):
            by_key[mistake.key][rowid] = mistake
    found: dict[str, list[Failure]] = {}
    for key, mistakes in by_key.items():
        if not (in_project := set(history.all(project, mistakes))):
            continue
        transcripts = holders(history, mistakes)
        conversations = _conversations(history, transcripts.values())
        elsewhere = [rowid for rowid in mistakes if rowid not in in_project]
        followed = [rowid for rowid in mistakes if rowid in in_project][:_MOST_FOLLOWED]
        followed += elsewhere[:_MOST_FOLLOWED]
        found[key] = [
            Failure(
                mistake=mistake,
                command=commands[rowid],
                conversation=conversations[transcripts[rowid][0]],
                is_in_project=rowid in in_project,
                retries=_retries(history, rowid, skip) if rowid in followed else [],
            )
            for rowid, mistake in mistakes.items()
            if transcripts[rowid]
        ]
    return found


def _conversations(history: HistoryIndex, copies: Iterable[list[int]]) -> dict[int, int]:
    """By transcript. Those that share a command are forks, even if one of them lacks the other's start."""
    families = families_by_transcript(history)
    numbers: dict[int, int] = {}
    joined: dict[int, int] = {}

    def top(number: int) -> int:
        while number in joined:
            number = joined[number]
        return number

    for transcripts in copies:
        for transcript in transcripts:
            family = families.get(transcript)
            numbers[transcript] = family.members[0].transcript if family else transcript
        tops = {top(numbers[transcript]) for transcript in transcripts}
        joined |= {number: min(tops) for number in tops if number != min(tops)}
    return {transcript: top(number) for transcript, number in numbers.items()}


def _retries(history: HistoryIndex, rowid: int, skip: Collection[int]) -> list[Item]:
    """A transcript's messages are stored before its actions, so only their times put the two in order."""
    rows = history.connection.execute(
        "SELECT later.document FROM (SELECT * FROM turns WHERE document = ?1 LIMIT 1) AS failed "
        "JOIN turns AS later USING (transcript) "
        f"WHERE (later.document & {TIME_MASK}, later.position) > (?1 & {TIME_MASK}, failed.position) "
        f"AND NOT {has_use_sql('later.document', [Use.ASIDE])} "
        f"ORDER BY later.document & {TIME_MASK}, later.position LIMIT {_MOST_READ}",
        (rowid,),
    )
    retries = []
    later = [document for (document,) in rows]
    items = history.items(later)
    for document in later:
        if items[document].kind == "edit" or items[document].role == "user":
            break
        if items[document].kind == "command" and document not in skip:
            retries.append(items[document])
    return retries[:_MOST_RETRIES]
