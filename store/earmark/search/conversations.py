"""Whole conversations: finding them, and reading one."""

from earmark.item import ROLES, Item
from earmark.search.history import IndexedConversation
from earmark.search.library import Library, Part, Reach
from earmark.search.selection import facet
from earmark.search.syntax import Parsed
from earmark.search.tiers import without_excluded
from earmark.search.typed import EVERYTHING, TypedSearch
from earmark.stores.directory import Stores
from earmark.text.words import fold

# Conversations are ranked by this many of the best messages for each one asked for, and more if need be.
_MESSAGES_PER_CONVERSATION = 5

# An agent and its id for the conversation.
_Key = tuple[str, str]


def find_conversations(
    stores: Stores, library: Library, reach: Reach, parsed: Parsed
) -> list[IndexedConversation]:
    limit = reach.query.limit
    in_scope = _in_scope(library, reach, parsed)
    ranked = _named(in_scope, parsed)
    depth, is_complete = limit * _MESSAGES_PER_CONVERSATION, not parsed.terms
    while not is_complete:
        wider = reach._replace(query=reach.query._replace(limit=depth))
        items, is_complete, _ = TypedSearch(stores, library, wider, parsed).find()
        for item in items:
            for holder in library.history.holding(item.message_id or item.id):
                key = holder.conversation[:2]
                if key in in_scope and not (key in ranked and ranked[key].item):
                    ranked[key] = in_scope[key]._replace(item=item)
        depth, is_complete = 8 * depth, is_complete or len(ranked) >= min(limit, len(in_scope))
    hidden = library.hidden_ids()
    return [
        found._replace(item=found.item or _first_message(library, found, hidden))
        for found in list(ranked.values())[:limit]
    ]


def count_conversations(stores: Stores, library: Library, reach: Reach, parsed: Parsed) -> int:
    in_scope = _in_scope(library, reach, parsed)
    keys = set(_named(in_scope, parsed))
    if parsed.terms and in_scope:
        hits = TypedSearch(stores, library, reach, parsed).all_hits()
        saved = library.curated.saved_messages()
        places = [place for shelf, place in hits if shelf is library.history]
        places += library.history.places_of(
            saved[place] for shelf, place in hits if shelf is library.curated and place in saved
        )
        keys |= in_scope.keys() & library.history.sessions_holding(places)
    return len(keys)


def _in_scope(library: Library, reach: Reach, parsed: Parsed) -> dict[_Key, IndexedConversation]:
    """The latest first. Where one conversation spans several files, the latest stands for it."""
    roles = {facet("role", role) for role in ROLES}
    in_scope: dict[_Key, IndexedConversation] = {}
    for part in reach.messages[:1]:
        for found in library.history.conversations(filter(roles.isdisjoint, part.selection.facets)):
            if (parsed.since or 0) <= found.time and (parsed.before is None or found.time < parsed.before):
                in_scope.setdefault(found.conversation[:2], found)
        # With words, an exclusion rules out messages. Alone, it can only mean whole conversations.
        if parsed.excluded and not parsed.terms:
            for key in library.history.sessions_holding(_excluded_places(part, parsed)):
                in_scope.pop(key, None)
    return in_scope


def _excluded_places(part: Part, parsed: Parsed) -> list[int]:
    shelf, selection, skip = part
    excluding = without_excluded(selection, parsed.excluded, has_words=shelf.has_words)
    holding = [selection._replace(literals=(literal,)) for literal in excluding.banned]
    holding += [selection._replace(match=excluding.mismatch)] if excluding.mismatch else []
    return [place for each in holding for place in shelf.best(each, EVERYTHING, skip)]


def _named(in_scope: dict[_Key, IndexedConversation], parsed: Parsed) -> dict[_Key, IndexedConversation]:
    return {
        key: found for key, found in in_scope.items() if _name_matches(found.conversation.name or "", parsed)
    }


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
