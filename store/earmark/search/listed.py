"""A conversation as a list shows it, and as its id names it."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from earmark.history.model import Conversation
from earmark.item import SHORT_ID_LENGTH, Item, derived_id
from earmark.search.families import Family, Member, all_families, first_said, hidden_prompts, origin_of
from earmark.search.history import HistoryIndex
from earmark.search.titles import is_telling, opening_of, title_from
from earmark.text.clean import one_line

# How many prompts and answers may pass before one names the subject.
_OPENING_MESSAGES = 12
# Some agents' ids begin with the time, so those of one minute differ only from the second group of a UUID on.
_SHORT_LENGTHS = (SHORT_ID_LENGTH, 13)


class Listed(NamedTuple):
    """One row for a conversation with its forks and subagents."""

    conversation: Conversation
    title: str
    time: int
    messages: int
    prompts: int
    # How many were edited.
    files: int
    # Each the latest first.
    forks: list[Conversation]
    subagents: list[Conversation]
    # The one to pick up: the one that was named, or holds the best match, or else is the latest.
    current: Conversation
    # The message or action that matched best, else the message that names the subject.
    item: Item | None
    is_match: bool
    # Of a subagent that its id named.
    parent: str | None = None
    # As `Results.marks`.
    marks: tuple[str, ...] = ()

    def as_item(self) -> Item:
        """It stands for `current`."""
        current = self.current
        relatives = [each.session for each in (self.conversation, *self.forks) if each[:2] != current[:2]]
        return Item(
            id=derived_id(current.agent, current.session),
            kind="conversation",
            text=self.title,
            time=self.time,
            cwd=current.cwd,
            agent=current.agent,
            session=current.session,
            session_name=current.name,
            branch=current.branch,
            details={
                "title": self.title,
                "prompts": self.prompts,
                "files": self.files,
                "parent": self.parent,
                "forks": relatives,
                "subagents": [each.session for each in self.subagents],
            },
        )


def listed(
    history: HistoryIndex, families: list[Family], best: Mapping[int, int], hidden: frozenset[str]
) -> list[Listed]:
    """`best` has the row id of each transcript's best match, the best first."""
    places = {transcript: place for place, transcript in enumerate(best)}
    hits = {best.get(member.transcript) for family in families for member in family.members}
    matches, rows = history.items(filter(None, hits)), []
    for family, row in zip(families, _plain_rows(history, families, hidden), strict=True):
        if matching := [member.transcript for member in family.members if member.transcript in best]:
            hit = best[min(matching, key=places.__getitem__)]
            holder = next(
                (member for member in family.own if best.get(member.transcript) == hit), family.own[0]
            )
            row = row._replace(current=holder.conversation, item=matches.get(hit), is_match=True)
        rows.append(row)
    return rows


def _plain_rows(history: HistoryIndex, families: list[Family], hidden: frozenset[str]) -> list[Listed]:
    """As they are without a query, and so the same from one key to the next."""
    known: dict[tuple[int, ...], Listed] = history.remembered("plain rows", hidden, dict)
    keys = [tuple(member.transcript for member in family.members) for family in families]
    new = {key: family for key, family in zip(keys, families, strict=True) if key not in known}
    origins = {key: origin_of(history, family) for key, family in new.items()}
    openings = _openings(history, [origin.transcript for origin in origins.values()], hidden)
    left_out = history.remembered("hidden prompts", hidden, lambda: hidden_prompts(history, hidden))
    for key, family in new.items():
        origin = origins[key]
        opening = openings.get(origin.transcript)
        known[key] = Listed(
            conversation=origin.conversation,
            title=_title([origin, *family.own], opening),
            time=family.time,
            messages=origin.messages,
            prompts=family.prompts(left_out),
            files=family.files,
            forks=_others(family.own, origin),
            subagents=_others(family.subagents, origin),
            current=family.own[0].conversation,
            item=opening,
            is_match=False,
        )
    return [known[key] for key in keys]


def named(history: HistoryIndex, start: str, hidden: frozenset[str]) -> list[Listed]:
    """The conversations whose id starts so. A subagent's id may start with its parent's, which is then meant."""
    found: dict[tuple[str, str], Listed] = {}
    for family in all_families(history):
        for member in family.members:
            conversation = member.conversation
            if conversation.session.startswith(start) and "/" not in conversation.session[len(start) :]:
                around = family
                if member not in family.own:
                    around = family._replace(own=[member], subagents=[])
                (row,) = listed(history, [around], {}, hidden)
                found.setdefault(
                    conversation[:2],
                    row._replace(current=conversation, time=member.time, parent=member.parent),
                )
    return list(found.values())


def short_sessions(history: HistoryIndex) -> dict[str, str]:
    """For each session's id, a start that names no other."""
    sessions = {member.conversation.session for family in all_families(history) for member in family.members}
    short = {session: session for session in sessions}
    plain = [session for session in sessions if "/" not in session]
    for length in reversed(_SHORT_LENGTHS):
        counts = Counter(session[:length] for session in plain)
        short |= {session: session[:length] for session in plain if counts[session[:length]] == 1}
    return short


def _openings(
    history: HistoryIndex, transcripts: list[int], hidden: frozenset[str]
) -> dict[int, Item | None]:
    """Most name their subject at once, and only the others are read further."""
    openings: dict[int, Item | None] = {}
    for count in (1, _OPENING_MESSAGES):
        said = first_said(history, transcripts, count)
        items = history.items(rowid for rowids in said.values() for rowid in rowids)
        shown = {rowid: item for rowid, item in items.items() if item.id not in hidden}
        for transcript, rowids in said.items():
            openings[transcript] = opening_of([shown[rowid] for rowid in rowids if rowid in shown])
        transcripts = [each for each, opening in openings.items() if not (opening and is_telling(opening))]
    return openings


def _title(members: list[Member], opening: Item | None) -> str:
    for member in members:
        if member.conversation.name:
            return one_line(member.conversation.name)
    return title_from(opening.text if opening else members[0].conversation.session)


def _others(members: list[Member], origin: Member) -> list[Conversation]:
    others: dict[str, Conversation] = {}
    for member in members:
        if member.conversation.session != origin.conversation.session:
            others.setdefault(member.conversation.session, member.conversation)
    return list(others.values())
