"""Question search: any word of a sentence may match, and rare words count most.

Rarity is measured among the items that were asked about, so that other projects cannot sway a ranking; that
is why the scores are added up here and not by FTS5's bm25(), which knows only the whole table.
"""

import json
import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cache
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from earmark.item import BY_MEANING
from earmark.search.closeness import closeness
from earmark.search.history import HistoryIndex
from earmark.search.index import Hit
from earmark.search.order import TIME_BITS, TIME_MASK, Use, leads, size_of, use_of
from earmark.search.query import Nearness
from earmark.search.selection import Selection, any_of, phrase
from earmark.search.sentence import Keyword, is_common, is_plain, keywords, named_date, shortened
from earmark.search.syntax import Parsed
from earmark.search.typed import exact_hits
from earmark.search.visible import Subset, Visible
from earmark.search.wordlists import STOP_WORDS
from earmark.text.clean import encodable

if TYPE_CHECKING:
    from earmark.search.meaning.ranking import Meaning

_COMMON_WEIGHT = 0.6
_ACTION_WEIGHT = 0.85
_FOLLOWING_WEIGHT = 0.6
# What was kept on purpose goes before a message that matches equally well.
_RECORD_BONUS = 1.2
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
# Typed words describe the text that is sought, more than its surroundings.
_RELATED_CONTEXT = 0.3
# How many of the best are read again, to see whether they hold the typed words in one place.
_READ_AGAIN = 40
_LEAST_COVERAGE = 0.2
# Below the divider, so many records may stand for their meaning alone, if they are this near.
_MOST_BY_MEANING, _FAIR_COSINE = 5, 0.25
# A long history has many messages with some of the words, which would push those out of sight.
_ROWS_FOR_EACH_BY_MEANING = 3
# Meaning may lift a record from this far down.
_RECORDS_RESCORED = 100
_NAMED_SCORE = 2.0
# Within a sentence, only a word that looks like an id or a key is looked up as one.
_NAME = r"\b[0-9a-f]{8,16}\b|\b[^\W_]{1,40}(?:[._/-][^\W_]{1,40}){1,8}"
_MOST_NAMES = 8

# For each keyword, the row ids that hold it.
_Postings = dict[str, set[int]]


class _Turn(NamedTuple):
    """By transcript, since a fork repeats its parent's messages. A prompt or an answer goes by its step."""

    transcript: int
    step: int | None
    rowid: int | None = None


class Answer(NamedTuple):
    """`Scored`, before its item is loaded."""

    score: float
    matched: tuple[str, ...]
    coverage: float
    pool: int
    holders: int = 1
    is_named: bool = False
    nearness: Nearness | None = None

    @property
    def is_by_meaning(self) -> bool:
        return self.nearness is not None and not self.matched

    @property
    def details(self) -> dict[str, str]:
        """What its item is to say of how it was found."""
        return {"found": BY_MEANING} if self.is_by_meaning else {}


def answers(
    visible: Visible, sentence: str, limit: int, meaning: "Meaning | None", *, is_typed: bool = False
) -> dict[Hit, Answer]:
    """The best first. An item with all the words scores about 1, and one named by its id or key more.

    `is_typed` says that the words are those of a text that is sought, and no question to be answered.
    """
    context = _RELATED_CONTEXT if is_typed else 1.0
    question = encodable(shortened(sentence))
    wanted = keywords(question)
    sizes = {subset: size for subset in visible.subsets if (size := _size(subset))}
    by_subset = {subset: _postings(subset, wanted) for subset in sizes}
    _add_other_forms(by_subset, may_guess=visible.query.explores)
    pool, postings = sum(sizes.values()), {subset.owner: held for subset, held in by_subset.items()}
    holders = {word: sum(len(held[word]) for held in postings.values()) for word, *_ in wanted}
    weights = {
        word: _rarity(count, pool) * (_COMMON_WEIGHT if is_common(word) else 1)
        for word, count in holders.items()
    }
    total = sum(weights.values())
    scores: dict[Hit, float] = {}
    for subset in sizes:
        index = subset.owner
        if isinstance(index, HistoryIndex):
            direct = _best(postings[index], weights, max(_CANDIDATES, limit))
            in_context = _in_conversation(index, direct, postings[index], subset, question)
            found = {
                rowid: context * score + (1 - context) * direct.get(rowid, 0)
                for rowid, score in in_context.items()
            }
        else:
            found = _best(postings[index], weights, max(limit, _RECORDS_RESCORED) if meaning else limit)
        bonus = _RECORD_BONUS if subset in visible.records else 1
        scores |= {(index, rowid): score * bonus / total for rowid, score in found.items()}
    if is_typed:
        _add_closeness(scores, {each.root: weights[each.word] / total for each in wanted})
    near = (
        meaning.rescore(scores, visible, question, limit=limit, with_messages=not is_typed) if meaning else {}
    )
    named = _named(visible, question)
    scores |= {hit: _NAMED_SCORE + scores.get(hit, 0) for hit in named}

    def answer(hit: Hit) -> Answer:
        if hit in named:
            return Answer(score=scores[hit], matched=(named[hit],), coverage=1.0, pool=pool, is_named=True)
        index, rowid = hit
        matched = tuple(word for word, rowids in postings[index].items() if rowid in rowids)
        return Answer(
            score=scores[hit],
            matched=matched,
            coverage=sum(map(weights.__getitem__, matched)) / total if matched else 0,
            pool=pool,
            holders=min(map(holders.__getitem__, matched), default=1),
            nearness=near.get(hit),
        )

    best = nlargest(limit, scores, key=lambda hit: (scores[hit], hit[1] & TIME_MASK))
    if is_typed:
        best += nlargest(2 * _MOST_BY_MEANING, near, key=scores.__getitem__)
    return {hit: answer(hit) for hit in best}


def related_to(visible: Visible, parsed: Parsed, limit: int, meaning: "Meaning | None") -> dict[Hit, Answer]:
    """The best that hold a fair share of a typed query's words, or are near it in meaning.

    Those that are here for their meaning alone have no matched words.
    """
    is_literal = [term.quoted or term.exact for term in parsed.terms]
    # A phrase or an exact word was typed so as to find nothing else.
    if is_literal == [True]:
        return {}
    # Nor can meaning honour those, or an exclusion.
    if any(is_literal) or parsed.excluded:
        meaning = None
    # Repeats and weak matches drop out.
    found = answers(visible, " ".join(term.text for term in parsed.terms), 2 * limit, meaning, is_typed=True)
    fair, places = {}, _MOST_BY_MEANING
    for hit, answer in found.items():
        if answer.coverage >= _LEAST_COVERAGE:
            fair[hit] = answer
        elif places and answer.nearness and answer.nearness.cosine >= _FAIR_COSINE:
            fair[hit] = answer._replace(matched=())
            places -= 1
    return fair


def with_meaning_in_sight(rows: list[Hit], found: dict[Hit, Answer]) -> list[Hit]:
    """The related rows, with the first that is here for its meaning among the first three, and so on."""
    places: dict[Hit, float] = {hit: place for place, hit in enumerate(rows, start=1)}
    by_meaning = [hit for hit in rows if found[hit].is_by_meaning]
    for number, hit in enumerate(by_meaning, start=1):
        # Each that was moved up before it has pushed the others down a row.
        places[hit] = min(places[hit], number * (_ROWS_FOR_EACH_BY_MEANING - 1) + 0.5)
    return sorted(rows, key=places.__getitem__)


def _add_closeness(scores: dict[Hit, float], weights: dict[str, float]) -> None:
    best = nlargest(_READ_AGAIN, scores, key=scores.__getitem__)
    for index in {index for index, _ in best}:
        for rowid, item in index.items(rowid for owner, rowid in best if owner is index).items():
            scores[index, rowid] += closeness(item.text, weights) * _weight_of_use(rowid)


def _named(visible: Visible, question: str) -> dict[Hit, str]:
    names = [question.strip(), *list(dict.fromkeys(re.findall(_NAME, question)))[:_MOST_NAMES]]
    return {hit: name for name in names for hit in exact_hits(visible.subsets, name)}


def _size(subset: Subset) -> int:
    """A session asks about the same part of an index with every prompt."""
    index, selection, skip = subset
    return index.remembered("size", (selection, skip), lambda: index.count(selection, skip))


def _postings(subset: Subset, wanted: list[Keyword]) -> _Postings:
    index, selection, skip = subset
    index.vocabulary.refresh()
    # The stemmer takes `on` for a form of `one`, and `us` for one of `use`.
    matches = {
        each.word: (index.vocabulary.inflected(each.match, STOP_WORDS), each.literals) for each in wanted
    }
    if isinstance(index, HistoryIndex):
        return {
            word: set(index.all(selection._replace(match=match, literals=literals))) - skip
            for word, (match, literals) in matches.items()
        }
    # The others are small, and listing the visible once is quicker than selecting them for each word.
    members = subset.rowids()
    return {
        word: members.intersection(index.all(Selection(match=match, literals=literals)))
        for word, (match, literals) in matches.items()
    }


def _add_other_forms(postings: dict[Subset, _Postings], *, may_guess: bool) -> None:
    """A word that nothing holds may have another ending there, or be a typo. Guessing is for those who asked."""
    known = {word for held in postings.values() for word, rowids in held.items() if rowids}
    for subset, held in postings.items():
        vocabulary = subset.owner.vocabulary
        for word in filter(str.isalpha, held.keys() - known):
            # The index knows the forms of plain English itself.
            forms = [form for form in vocabulary.with_same_stem(word) if not any(map(is_plain, (word, form)))]
            if may_guess and len(word) >= _SHORTEST_TYPO:
                forms += vocabulary.corrections(word, 1)
            if forms:
                held |= _postings(subset, [Keyword(word, any_of(phrase([form]) for form in forms), word)])


@cache
def _discount(class_number: int) -> float:
    """For length, from about a paragraph on: a long text holds more words by chance, but also has more to say."""
    rowid = class_number << TIME_BITS
    discount: float = 1 / (1 + 0.3 * math.log(max(size_of(rowid) / 170, 1)) ** 1.5)
    return discount * _weight_of_use(rowid)


def _weight_of_use(rowid: int) -> float:
    if use_of(rowid) == Use.SAID:
        return 1
    return _ACTION_WEIGHT if leads(rowid) else _FOLLOWING_WEIGHT


def _rarity(holders: int, pool: int) -> float:
    """BM25's weight in the form that stays positive in a tiny store. An unknown word counts as a unique one."""
    return math.log(1 + (max(pool, 1) - max(holders, 1) + 0.5) / (max(holders, 1) + 0.5))


def _best(postings: _Postings, weights: dict[str, float], limit: int) -> dict[int, float]:
    sums: dict[int, float] = {}
    for word, rowids in postings.items():
        weight = weights[word]
        again = {rowid: sums[rowid] + weight for rowid in sums.keys() & rowids}
        sums |= dict.fromkeys(rowids, weight)
        sums |= again

    def discounted(rowid: int) -> float:
        return sums[rowid] * _discount(rowid >> TIME_BITS)

    # A discount only lowers a score, so most documents are out of the running without theirs.
    by_sum = sorted(sums, key=sums.__getitem__)
    floor = min(map(discounted, by_sum[-limit:]), default=0)
    contenders = by_sum[bisect_left(by_sum, floor, key=sums.__getitem__) :]
    ranked = [(discounted(rowid), rowid & TIME_MASK, rowid) for rowid in contenders]
    return {rowid: score for score, _, rowid in nlargest(limit, ranked)}


def _in_conversation(
    history: HistoryIndex, direct: dict[int, float], said: _Postings, subset: Subset, question: str
) -> dict[int, float]:
    """Adds what a document's conversation and its date say for it, and for a prompt or answer its neighbours."""
    rows = history.connection.execute(
        "SELECT document, substr(rtrim(body), -1) IN ('?', '？'), transcript, step "
        "FROM json_each(?) CROSS JOIN documents ON document = value CROSS JOIN turns USING (document)",
        (json.dumps(list(direct)),),
    )
    spread: dict[_Turn, float] = defaultdict(float)
    found_in: dict[int, set[int]] = defaultdict(set)
    date_closeness: dict[_Turn, int] = {}
    date = named_date(question)
    for rowid, is_question, transcript, step in rows:
        found_in[transcript].add(rowid)
        if step is None:
            shares = {_Turn(transcript, None, rowid): 1.0}
        else:
            by_distance = _SHARES_OF_QUESTION if is_question else _SHARES
            shares = {_Turn(transcript, step + distance): share for distance, share in by_distance.items()}
        near_date = date.closeness(rowid & TIME_MASK) if date else 0
        for turn, share in shares.items():
            spread[turn] += direct[rowid] * share
            date_closeness[turn] = near_date
    sessions, top = _session_scores(found_in, said), max(spread.values(), default=1)
    turns = {
        turn: score / top + _SESSION_WEIGHT * sessions[turn.transcript] + _DATE_WEIGHT * date_closeness[turn]
        for turn, score in spread.items()
    }
    scores = _worth_reading(history, turns, subset, max(len(direct), _CANDIDATES))
    # Back to the scale of the other indexes.
    scale = max(direct.values(), default=1) / max(scores.values(), default=1)
    return {rowid: score * scale for rowid, score in scores.items()}


def _session_scores(found_in: dict[int, set[int]], said: _Postings) -> dict[int, float]:
    """BM25 with a conversation as the document and its matching turns as occurrences, scaled to 1."""
    scores = dict.fromkeys(found_in, 0.0)
    for rowids in said.values():
        counts = {
            transcript: count for transcript, found in found_in.items() if (count := len(found & rowids))
        }
        for transcript, count in counts.items():
            scores[transcript] += _rarity(len(counts), len(found_in)) * count / (count + 1.2)
    top = max(scores.values(), default=1)
    return {transcript: score / top for transcript, score in scores.items()}


def _worth_reading(
    history: HistoryIndex, turns: dict[_Turn, float], subset: Subset, limit: int
) -> dict[int, float]:
    """The best turns by row id. A remark of a few words seldom answers anything, and a repeat adds nothing."""
    best = nlargest(limit, turns, key=turns.__getitem__)
    rows = history.connection.execute(
        "SELECT key, document, substr(body, 1, 300) FROM json_each(?) CROSS JOIN documents ON document = "
        "coalesce(json_extract(value, '$[2]'), (SELECT document FROM turns INDEXED BY turns_by_step "
        "WHERE transcript = json_extract(value, '$[0]') AND step = json_extract(value, '$[1]')))",
        (json.dumps(best),),
    ).fetchall()
    members = set(history.all(subset.selection, [rowid for _, rowid, _ in rows])) - subset.skip
    times_seen: Counter[str] = Counter()
    scores: dict[int, float] = {}
    for number, rowid, start in sorted(rows, key=lambda row: (-turns[best[row[0]]], -(row[1] & TIME_MASK))):
        # A neighbour may not be visible: hidden, of another role, or a fork's turn in another project.
        if rowid in members and rowid not in scores:
            brevity = min(len(start.encode()) / _SHORT_REMARK_BYTES, 1) ** 0.3
            scores[rowid] = turns[best[number]] * brevity * _REPEAT_DISCOUNT ** times_seen[start]
            times_seen[start] += 1
    return scores
