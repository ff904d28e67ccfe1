"""A conversation with its forks and subagents, which a list shows as one row."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from earmark import clock
from earmark.history.model import Conversation
from earmark.search.history import HistoryIndex, IndexedConversation
from earmark.search.index import EVERYTHING
from earmark.search.order import TIME_MASK
from earmark.text.words import fold

# An agent and its id for the conversation.
_Key = tuple[str, str]
# A request that only fills the prompt cache.
_IS_WARM_UP = "prompts = 1 AND EXISTS (SELECT 1 FROM documents WHERE document = first AND body = 'Warmup')"


class Member(NamedTuple):
    """One transcript. A conversation may span several."""

    conversation: Conversation
    transcript: int
    messages: int
    # Of its latest message or action.
    time: int
    prompts: int
    # None unless it is a subagent.
    parent: str | None
    # Words, separated by spaces: one for each file that it edited, and the facets of where it was.
    edited: str
    facets: str
    # The row id of what it begins with.
    first: int


class Family(NamedTuple):
    """Both lists have the latest first."""

    # The conversation and its forks.
    own: list[Member]
    subagents: list[Member]
    time: int
    # The folded names of `own`.
    names: list[str]

    @property
    def key(self) -> int:
        """Tells it from every other family that has `own` members."""
        return self.own[0].transcript

    @property
    def members(self) -> list[Member]:
        return self.own + self.subagents

    def prompts(self, hidden: Counter[int]) -> int:
        """Of the longest branch, since a fork repeats those before it. `hidden` is from `hidden_prompts`."""
        counts: dict[str, int] = defaultdict(int)
        for member in self.own:
            counts[member.conversation.session] += member.prompts - hidden[member.transcript]
        return max(counts.values())

    @property
    def files(self) -> int:
        return len({word for member in self.members for word in member.edited.split()})


class Parents:
    """Which session started each subagent."""

    def __init__(self, transcripts: Iterable[IndexedConversation]) -> None:
        self._of = {found.conversation.session: found.parent for found in transcripts if found.parent}

    def down_to(self, session: str) -> list[str]:
        """From the session that the person spoke to, down to this one."""
        sessions = [session]
        while (parent := self._of.get(sessions[0])) and parent not in sessions:
            sessions.insert(0, parent)
        return sessions


def all_families(history: HistoryIndex) -> list[Family]:
    """The latest first. `own` is empty for subagents whose parent is hidden or gone."""
    return history.remembered("families", None, lambda: _families(history))


def families_by_transcript(history: HistoryIndex) -> dict[int, Family]:
    def gather() -> dict[int, Family]:
        return {member.transcript: family for family in all_families(history) for member in family.members}

    return history.remembered("families by transcript", None, gather)


def origin_of(history: HistoryIndex, family: Family) -> Member:
    """The one that the others were forked from: it began first, or else went its own way first."""
    if len(family.own) == 1:
        return family.own[0]
    said = first_said(history, [member.transcript for member in family.own], EVERYTHING)
    shared = set.intersection(*(set(said[member.transcript]) for member in family.own))

    def rank(member: Member) -> tuple[int, int, int]:
        parting = next((rowid for rowid in said[member.transcript] if rowid not in shared), 0)
        return member.first & TIME_MASK, parting & TIME_MASK, member.time

    return min(family.own, key=rank)


def holders(history: HistoryIndex, rowids: Iterable[int]) -> dict[int, list[int]]:
    """For each of these documents, the transcripts that hold it."""
    found = defaultdict(list)
    statement = "SELECT document, transcript FROM json_each(?) CROSS JOIN turns ON document = value"
    for rowid, transcript in history.connection.execute(statement, (json.dumps(list(rowids)),)):
        found[rowid].append(transcript)
    return found


def hidden_prompts(history: HistoryIndex, hidden: Iterable[str]) -> Counter[int]:
    """By transcript, how many of the prompts on its active branch have one of these ids."""
    prompts = [
        rowid for rowid, item in history.items(history.rowids_of(hidden)).items() if item.role == "user"
    ]
    statement = "SELECT transcript FROM json_each(?) CROSS JOIN turns ON document = value WHERE NOT abandoned"
    return Counter(found for (found,) in history.connection.execute(statement, (json.dumps(prompts),)))


def first_said(history: HistoryIndex, transcripts: Iterable[int], count: int) -> dict[int, list[int]]:
    """For each of these transcripts, the row ids of its first prompts and answers."""
    found = defaultdict(list)
    rows = history.connection.execute(
        "SELECT transcript, step, document FROM json_each(?) CROSS JOIN turns INDEXED BY turns_by_step "
        "ON transcript = value WHERE step NOT NULL AND step < ?",
        (json.dumps(list(transcripts)), count),
    )
    for transcript, _, rowid in sorted(rows):
        found[transcript].append(rowid)
    return found


def _families(history: HistoryIndex) -> list[Family]:
    members = _members(history)
    keys = {member.transcript: member.conversation[:2] for member in members}
    joined: dict[_Key, _Key] = {}

    def top(key: _Key) -> _Key:
        while key in joined:
            key = joined[key]
        return key

    def join(key: _Key, other: _Key) -> None:
        if (start := top(key)) != (end := top(other)):
            joined[start] = end

    # A fork begins with a copy of something that was said in the conversation that it comes from.
    copies = holders(history, {member.first for member in members})
    for member in members:
        conversation = member.conversation
        if member.parent:
            join(conversation[:2], (conversation.agent, member.parent))
        elif len(copies[member.first]) > 1:
            for transcript in copies.pop(member.first):
                join(keys.get(transcript, conversation[:2]), conversation[:2])
    families: dict[_Key, Family] = {}
    for member in members:
        key = top(member.conversation[:2])
        if key not in families:
            families[key] = Family(own=[], subagents=[], time=member.time, names=[])
        family = families[key]
        if member.parent is None:
            family.own.append(member)
            if member.conversation.name:
                family.names.append(fold(member.conversation.name))
        else:
            family.subagents.append(member)
    return list(families.values())


def _members(history: HistoryIndex) -> list[Member]:
    of_it = "WHERE transcript = transcripts.transcript"
    rows = history.connection.execute(
        "SELECT conversation, transcript, messages, latest, prompts, parent, edited, "
        f"(SELECT group_concat(facets, ' ') FROM locations {of_it}), "
        f"coalesce((SELECT document FROM turns {of_it} ORDER BY position LIMIT 1), 0) AS first "
        f"FROM transcripts WHERE turns AND NOT ({_IS_WARM_UP}) ORDER BY latest DESC, key DESC"
    ).fetchall()
    conversations = json.loads(f"[{','.join(row[0] for row in rows)}]")
    members = [
        Member(Conversation(*fields), *row[1:]) for fields, row in zip(conversations, rows, strict=True)
    ]
    # One that is dated in the future would head every list until then.
    ahead = list(takewhile(lambda member: clock.is_ahead(member.time), members))
    return [*members[len(ahead) :], *ahead]
