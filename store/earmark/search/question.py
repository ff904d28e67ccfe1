"""Question search: any word of a sentence may match, and rare words count most.

Rarity is measured among the items that were asked about, so that other projects cannot sway a ranking; that
is why the scores are added up here and not by FTS5's bm25(), which knows only the whole table.
"""

import json
import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from heapq import nlargest
from weakref import WeakKeyDictionary

from earmark.search.history import HistoryShelf
from earmark.search.library import Library, Part, Reach
from earmark.search.query import Scored
from earmark.search.selection import CLASS_SIZES, TIME_BITS, TIME_MASK, Selection, any_of, phrase
from earmark.search.sentence import Keyword, is_common, keywords, named_date, shortened
from earmark.search.shelf import Shelf
from earmark.search.typed import exact_hits
from earmark.text.clean import encodable

_COMMON_WEIGHT = 0.6
# From about a paragraph on. A long text holds more words by chance, but also has more to say.
_LENGTH_DISCOUNTS: tuple[float, ...] = tuple(
    1 / (1 + 0.3 * math.log(max(size / 170, 1)) ** 1.5) for size in CLASS_SIZES
)
# What was kept on purpose goes before a message that matches equally well.
_CURATED_BONUS = 1.2
# How many of the best messages are ranked again with their conversations.
_CANDIDATES = 400
# The share of its score that a message gives to the one so many turns later.
_SHARES = {-2: 0.3, -1: 0.3, 0: 1.0, 1: 0.5, 2: 0.3}
# A question's words describe its answer, and the answer is what is wanted.
_SHARES_OF_QUESTION = _SHARES | {0: 0.8, 1: 0.9}
_SESSION_WEIGHT = 0.5
_DATE_WEIGHT = 0.7
_SHORT_REMARK_BYTES = 25
_REPEAT_DISCOUNT = 0.5
_SHORTEST_TYPO = 7
_NAMED_SCORE = 1.5
# Within a sentence, only a word that looks like an id or a key is looked up as one.
_NAME = r"\b[0-9a-f]{8,16}\b|\b[^\W_]{1,40}(?:[._/-][^\W_]{1,40}){1,8}"
_MOST_NAMES = 8

# For each keyword, the places that hold it.
_Postings = dict[str, set[int]]

# A session asks about the same part of a shelf with every prompt.
_last_members: WeakKeyDictionary[Shelf, tuple[object, set[int]]] = WeakKeyDictionary()


def answer(library: Library, reach: Reach) -> list[Scored]:
    """The best first. An item with all the words scores about 1, and one named by its id or key more."""
    question, limit = encodable(shortened(reach.query.text)), reach.query.limit
    wanted = keywords(question)
    members = {part.shelf: _members(part) for part in reach.parts}
    postings = {shelf: _postings(shelf, places, wanted) for shelf, places in members.items()}
    if reach.query.explores:
        _add_respellings(postings, members)
    pool = sum(map(len, members.values()))
    holders = {word: sum(len(held[word]) for held in postings.values()) for word, _, _ in wanted}
    weights = {
        word: _rarity(count, pool) * (_COMMON_WEIGHT if is_common(word) else 1)
        for word, count in holders.items()
    }
    total = sum(weights.values())
    scores: dict[tuple[Shelf, int], float] = {}
    for part in reach.parts:
        shelf = part.shelf
        if isinstance(shelf, HistoryShelf):
            direct = _best(postings[shelf], weights, max(_CANDIDATES, limit))
            found = _in_conversation(shelf, direct, postings[shelf], members[shelf], question)
        else:
            found = _best(postings[shelf], weights, limit)
        bonus = _CURATED_BONUS if part in reach.curated else 1
        scores |= {(shelf, place): score * bonus / total for place, score in found.items()}
    named = _named(reach, question)
    scores |= {hit: _NAMED_SCORE + scores.get(hit, 0) for hit in named}
    best = nlargest(limit, scores, key=lambda hit: (scores[hit], hit[1] & TIME_MASK))
    ids = {
        (shelf, place): id_
        for shelf in members
        for id_, place in shelf.ids_at(place for owner, place in best if owner is shelf).items()
    }
    hits = {ids[hit]: hit for hit in reversed(best) if hit in ids}
    answers = []
    for item in library.items(reversed(hits.values()), reach.query):
        # A message that is saved comes back as its saved copy.
        hit = hits.get(item.id) or hits.get(item.message_id or "")
        if hit is None:
            continue  # Another process has just put something else in its place.
        shelf, place = hit
        matched = tuple(word for word, places in postings[shelf].items() if place in places)
        if hit in named:
            answers.append(Scored(item, scores[hit], (named[hit],), 1.0, pool))
        else:
            coverage = sum(map(weights.__getitem__, matched)) / total
            fewest = min(map(holders.__getitem__, matched), default=1)
            answers.append(Scored(item, scores[hit], matched, coverage, pool, fewest))
    return answers


def _named(reach: Reach, question: str) -> dict[tuple[Shelf, int], str]:
    names = [question.strip(), *list(dict.fromkeys(re.findall(_NAME, question)))[:_MOST_NAMES]]
    return {hit: name for name in names for hit in exact_hits(reach.parts, name)}


def _members(part: Part) -> set[int]:
    shelf, selection, skip = part
    state = (shelf.version(), selection, skip)
    if shelf not in _last_members or _last_members[shelf][0] != state:
        places = []
        if not selection.is_impossible:
            clause, values = selection.to_sql(has_words=shelf.has_words)
            places = _numbers(shelf, f"SELECT json_group_array(found.rowid) {clause}", *values)
        _last_members[shelf] = state, set(places) - skip
    return _last_members[shelf][1]


def _postings(shelf: Shelf, members: set[int], wanted: list[Keyword]) -> _Postings:
    def holding(keyword: Keyword) -> list[int]:
        if not members:
            return []
        if shelf.has_words:
            match = shelf.vocabulary.inflected(keyword.match)
            return _numbers(shelf, "SELECT json_group_array(rowid) FROM words WHERE words MATCH ?", match)
        clause, values = Selection(literals=(keyword.root,)).to_sql(has_words=False)
        return _numbers(shelf, f"SELECT json_group_array(found.rowid) {clause}", *values)

    if shelf.has_words:
        shelf.vocabulary.refresh()
    return {keyword.word: members.intersection(holding(keyword)) for keyword in wanted}


def _add_respellings(postings: dict[Shelf, _Postings], members: dict[Shelf, set[int]]) -> None:
    """A long word that nothing holds may be a typo. Guessing is for those who asked, not for every prompt."""
    known = {word for held in postings.values() for word, places in held.items() if places}
    for shelf, held in postings.items():
        for word in held.keys() - known if shelf.has_words and members[shelf] else ():
            may_be_typo = len(word) >= _SHORTEST_TYPO and word.isalpha()
            if may_be_typo and (spellings := shelf.vocabulary.corrections(word, 1)):
                match = any_of(phrase([spelling]) for spelling in spellings)
                held |= _postings(shelf, members[shelf], [Keyword(word, match, word)])


def _numbers(shelf: Shelf, statement: str, *values: object) -> list[int]:
    """One JSON array crosses into Python several times faster than as many rows."""
    numbers: list[int] = json.loads(shelf.connection.execute(statement, values).fetchone()[0])
    return numbers


def _rarity(holders: int, pool: int) -> float:
    """BM25's weight in the form that stays positive in a tiny store. An unknown word counts as a unique one."""
    return math.log(1 + (max(pool, 1) - max(holders, 1) + 0.5) / (max(holders, 1) + 0.5))


def _best(postings: _Postings, weights: dict[str, float], limit: int) -> dict[int, float]:
    sums: dict[int, float] = {}
    for word, places in postings.items():
        weight = weights[word]
        again = {place: sums[place] + weight for place in sums.keys() & places}
        sums |= dict.fromkeys(places, weight)
        sums |= again

    def discounted(place: int) -> float:
        return sums[place] * _LENGTH_DISCOUNTS[place >> TIME_BITS]

    # A discount only lowers a score, so most places are out of the running without theirs.
    by_sum = sorted(sums, key=sums.__getitem__)
    floor = min(map(discounted, by_sum[-limit:]), default=0)
    contenders = by_sum[bisect_left(by_sum, floor, key=sums.__getitem__) :]
    ranked = [(discounted(place), place & TIME_MASK, place) for place in contenders]
    return {place: score for score, _, place in nlargest(limit, ranked)}


def _in_conversation(
    history: HistoryShelf, direct: dict[int, float], said: _Postings, members: set[int], question: str
) -> dict[int, float]:
    """Adds what a message's neighbours, its conversation as a whole and its date say for it."""
    rows = history.connection.execute(
        "SELECT place, substr(rtrim(body), -1) IN ('?', '？'), transcript, position "
        "FROM json_each(?) CROSS JOIN documents ON place = value CROSS JOIN turns USING (place)",
        (json.dumps(list(direct)),),
    )
    # By transcript and position, since a fork repeats its parent's messages.
    spread: dict[tuple[int, int], float] = defaultdict(float)
    found_in: dict[int, set[int]] = defaultdict(set)
    closeness: dict[tuple[int, int], int] = {}
    date = named_date(question)
    for place, is_question, transcript, position in rows:
        found_in[transcript].add(place)
        near_date = date.closeness(place & TIME_MASK) if date else 0
        for distance, share in (_SHARES_OF_QUESTION if is_question else _SHARES).items():
            spread[transcript, position + distance] += direct[place] * share
            closeness[transcript, position + distance] = near_date
    sessions, top = _session_scores(found_in, said), max(spread.values(), default=1)
    turns = {
        turn: score / top + _SESSION_WEIGHT * sessions[turn[0]] + _DATE_WEIGHT * closeness[turn]
        for turn, score in spread.items()
    }
    scores = _worth_reading(history, turns, members, max(len(direct), _CANDIDATES))
    # Back to the scale of the other shelves.
    scale = max(direct.values(), default=1) / max(scores.values(), default=1)
    return {place: score * scale for place, score in scores.items()}


def _session_scores(found_in: dict[int, set[int]], said: _Postings) -> dict[int, float]:
    """BM25 with a conversation as the document and its matching turns as occurrences, scaled to 1."""
    scores = dict.fromkeys(found_in, 0.0)
    for places in said.values():
        counts = {
            transcript: count for transcript, found in found_in.items() if (count := len(found & places))
        }
        for transcript, count in counts.items():
            scores[transcript] += _rarity(len(counts), len(found_in)) * count / (count + 1.2)
    top = max(scores.values(), default=1)
    return {transcript: score / top for transcript, score in scores.items()}


def _worth_reading(
    history: HistoryShelf, turns: dict[tuple[int, int], float], members: set[int], limit: int
) -> dict[int, float]:
    """The best turns by place. A remark of a few words seldom answers anything, and a repeat adds nothing."""
    rows = history.connection.execute(
        "SELECT transcript, position, place, substr(body, 1, 300) FROM json_each(?) CROSS JOIN turns "
        "ON transcript = json_extract(value, '$[0]') AND position = json_extract(value, '$[1]') "
        "CROSS JOIN documents USING (place)",
        (json.dumps(sorted(turns, key=turns.__getitem__, reverse=True)[:limit]),),
    )
    times_seen: Counter[str] = Counter()
    scores: dict[int, float] = {}
    for transcript, position, place, start in sorted(
        rows, key=lambda row: (-turns[row[:2]], -(row[2] & TIME_MASK))
    ):
        # A neighbour may be out of reach: hidden, of another role, or a fork's turn in another project.
        if place in members and place not in scores:
            brevity = min(len(start.encode()) / _SHORT_REMARK_BYTES, 1) ** 0.3
            scores[place] = turns[transcript, position] * brevity * _REPEAT_DISCOUNT ** times_seen[start]
            times_seen[start] += 1
    return scores
