"""Which answers to a prompt are worth the model's attention unasked. Mostly none are.

An answer's evidence is the sum of its signs, each times its weight, and above zero is enough. The weights are
those of a logistic fit, which scripts/fit_recall.py repeats.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from math import log

from earmark.context.recall_weights import BY_WORDS, WITH_MEANING
from earmark.item import BY_MEANING, Item
from earmark.search.query import Scored
from earmark.search.sentence import is_common, is_plain, keywords, language_of, shortened
from earmark.search.wordlists import STOP_WORDS
from earmark.text.words import words

MOST_RECALLED = 5
_MOST_WITH_MEANING = 3
FINISHED = ("done", "closed", "cancelled")

# Words that prove this much need no support from meaning, which reads only a part of a long text.
_SURE_BY_WORDS = 2.0
# In a smaller store a chance match is rarer, but no more often right.
_LEAST_POOL = 40
_SUBJECT_WORDS = 2
_MOST_COUNTED = 3
_USUAL_CHARACTERS = 100
_READ_CHARACTERS = 1000
_SHARE_OF_BEST = 0.5
_SHARE_IF_SUBSUMED = 0.75
# With meaning, how far an answer's evidence may lie below the best one's.
_MOST_BEHIND = 2.0


def relevant(prompt: str, answers: list[Scored]) -> list[tuple[Item, str]]:
    """Each with its reason, the likeliest first. One that is much weaker than the best is left out."""
    unfinished = [_by_words_if_foreign(answer) for answer in answers if answer.item.status not in FINISHED]
    passed = [answer for answer in unfinished if answer.is_named]
    weighed = _with_enough_evidence(prompt, [answer for answer in unfinished if not answer.is_named])
    for evidence, answer in weighed:
        if answer.nearness:
            if len(passed) < _MOST_WITH_MEANING and evidence >= weighed[0][0] - _MOST_BEHIND:
                passed.append(answer)
        elif not (passed and _is_outshone(answer, passed[0])):
            passed.append(answer)
    return [(answer.item, _reason(answer)) for answer in passed[:MOST_RECALLED]]


def _by_words_if_foreign(answer: Scored) -> Scored:
    """To the model, a record in another language is near any prompt that it cannot read either."""
    if answer.nearness and language_of(answer.item.text[:_READ_CHARACTERS]) == "other":
        return answer._replace(nearness=None)
    return answer


def _with_enough_evidence(prompt: str, answers: list[Scored]) -> list[tuple[float, Scored]]:
    """Each after its evidence, the most first."""
    if not answers or _is_follow_up(prompt):
        return []
    asked = telling_words(shortened(prompt))
    weighed = [(_evidence(asked, answer), answer) for answer in answers]
    return sorted((pair for pair in weighed if pair[0] > 0), key=lambda pair: -pair[0])


def _is_follow_up(prompt: str) -> bool:
    """One everyday word, as in "fix it", is about the last turn, though any record with it covers it all."""
    wanted = keywords(prompt)
    return len(wanted) == 1 and is_common(wanted[0].word)


def _reason(answer: Scored) -> str:
    reasons = []
    if answer.matched:
        reasons.append(f"shares {', '.join(answer.matched)} ({answer.coverage:.0%} of the prompt's weight)")
    if answer.nearness:
        reasons.append(f"{BY_MEANING} (cosine {answer.nearness.cosine:.2f})")
    return ", and ".join(reasons)


def _is_outshone(answer: Scored, best: Scored) -> bool:
    """One that shares only some of the best one's words is mostly the same fact about something else."""
    is_subsumed = set(answer.matched) < set(best.matched)
    return answer.coverage < best.coverage * (_SHARE_IF_SUBSUMED if is_subsumed else _SHARE_OF_BEST)


def _evidence(asked: list[str], answer: Scored) -> float:
    shown = signs(asked, answer)
    by_words = _weighted(shown, BY_WORDS) if answer.matched else -1
    if answer.nearness is None:
        return by_words
    return max(_weighted(shown, WITH_MEANING), by_words - _SURE_BY_WORDS)


def _weighted(shown: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weight * shown.get(name, 0) for name, weight in weights.items())


def signs(asked: list[str], answer: Scored) -> dict[str, float]:
    """All that speaks for or against it, given the prompt's telling words. A sign that is absent is 0."""
    found = {
        "always": 1.0,
        # Among many records, one fits by chance.
        "pool": log(max(answer.pool, _LEAST_POOL)),
        "length": log(max(len(answer.item.text) / _USUAL_CHARACTERS, 1)),
    }
    if answer.nearness:
        found |= answer.nearness._asdict()
    if answer.matched:
        found |= _shared_words(answer) | _wording(asked, answer)
    return found


def _shared_words(answer: Scored) -> dict[str, float]:
    # By how seldom people say them. Rarity in the store cannot tell: `far` may be as rare as `Okta`.
    special = sum(not is_plain(word) for word in answer.matched)
    return {
        "special words": min(special, _MOST_COUNTED),
        "one plain word": len(answer.matched) == 1 and not special,
        "several words": len(answer.matched) > 1,
        "coverage": answer.coverage,
        "log coverage": log(answer.coverage),
        # A word that runs through the whole project says little, unless it is all that the prompt says.
        "holders": log(answer.holders) * (1 - answer.coverage),
    }


def _wording(asked: list[str], answer: Scored) -> dict[str, float]:
    text, titled = answer.item.text[:_READ_CHARACTERS], telling_words(answer.item.key or "")
    said = titled + telling_words(text)
    places = {word: _places(word, said) for word in answer.matched}
    telling = [word for word in answer.matched if not is_common(word)]
    return {
        # Two of the shared words stand side by side in both texts.
        "phrase": any(
            abs(first - second) == 1
            for word, following in pairwise(asked)
            for first in places.get(word, ())
            for second in places.get(following, ())
        ),
        # One is among the words that open the record.
        "subject": any(place < len(titled) + _SUBJECT_WORDS for word in telling for place in places[word]),
        "name": not _names(text).isdisjoint(telling),
    }


def telling_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def _places(word: str, said: list[str]) -> list[int]:
    """Where it stands, in any form: the two may differ in the last two letters of the shorter one."""
    word = word.strip("#+.")
    start = word[:3]
    return [
        place
        for place, other in enumerate(said)
        if (other[:3] == start and other.startswith(word[: min(len(word), len(other)) - 2]))
        or (not word.isascii() and word in other)
    ]


def _names(text: str) -> set[str]:
    """The words that it writes like Redis, CORS or useFlag, other than by starting a sentence."""
    return {
        name.lower() for name in re.findall(r"(?a)\b[A-Z](?:#|\+\+)|(?<=\w )[A-Z]\w*|\b\w+[A-Z]\w*", text)
    }
