"""Whole conversations: finding them, and reading one."""

from earmark.item import Item
from earmark.search.history import IndexedConversation
from earmark.search.library import Library, Reach
from earmark.search.selection import facet
from earmark.search.syntax import Parsed
from earmark.search.typed import TypedSearch
from earmark.search.words import fold
from earmark.sources import Sources

# Conversations are ranked by this many of the best messages for each one asked for.
_MESSAGES_PER_CONVERSATION = 5


def find_conversations(
    sources: Sources, library: Library, reach: Reach, parsed: Parsed
) -> list[IndexedConversation]:
    limit = reach.query.limit
    roles = {facet("role", role) for role in ("user", "assistant")}
    facets = [
        group for part in reach.messages[:1] for group in part.selection.facets if roles.isdisjoint(group)
    ]
    in_scope = [
        found
        for found in (library.history.conversations(facets) if reach.messages else [])
        if (parsed.since or 0) <= found.time and (parsed.before is None or found.time < parsed.before)
    ]
    # Where one conversation spans several files, the latest stands for it.
    by_session = {found.conversation[:2]: found for found in reversed(in_scope)}
    ranked = {
        found.conversation[:2]: by_session[found.conversation[:2]]
        for found in in_scope
        if _name_matches(found.conversation.name or "", parsed)
    }
    if parsed.terms:
        wider = reach._replace(query=reach.query._replace(limit=limit * _MESSAGES_PER_CONVERSATION))
        for item in TypedSearch(sources, library, wider, parsed).find().items:
            for key in (
                holder.conversation[:2] for holder in library.history.holding(item.message_id or item.id)
            ):
                if key in by_session and not (key in ranked and ranked[key].item):
                    ranked[key] = by_session[key]._replace(item=item)
    hidden = library.hidden_ids()
    return [
        found._replace(item=found.item or _first_message(library, found, hidden))
        for found in list(ranked.values())[:limit]
    ]


def _name_matches(name: str, parsed: Parsed) -> bool:
    folded = fold(name)
    return all(term.text in folded for term in parsed.terms) and not any(
        term.text in folded for term in parsed.excluded
    )


def _first_message(library: Library, found: IndexedConversation, hidden: frozenset[str]) -> Item | None:
    return next(
        (item for item in library.history.turns(found, len(hidden) + 1) if item.id not in hidden), None
    )


def messages_of(library: Library, agent: str, session: str) -> list[Item]:
    transcripts = library.history.conversations([(facet("session", session),), (facet("agent", agent),)])
    said = {item.id: item for found in reversed(transcripts) for item in library.history.turns(found)}
    said |= {id_: item for id_, item in library.live_items().items() if item.session == session}
    hidden = library.hidden_ids()
    return [item for item in library.as_they_stand(list(said.values())) if item.id not in hidden]
