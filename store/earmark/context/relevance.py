"""Which answers to a prompt are worth the model's attention unasked. Mostly none are."""

import re

from earmark.item import Item
from earmark.search.query import Scored
from earmark.search.sentence import is_common

MOST_RECALLED = 5
# Sessions and handoffs come only on a request to resume; messages never come unasked.
RECALLED_KINDS = ("fact", "lesson", "decision", "gotcha", "todo", "note", "plan", "task", "progress")
FINISHED = ("done", "closed", "cancelled")

# Up to this many records, two shared words are seldom chance.
_SMALL_STORE = 100
_COMMON_WORD = 0.5
_ONLY_COMMON_WORDS = 1.8
_ENOUGH_FOR_SEVERAL = 0.35
_NAME_DISCOUNT = 0.7
_SHARE_OF_BEST = 0.5
_SHARE_IF_SUBSUMED = 0.75


def relevant(answers: list[Scored]) -> list[tuple[Item, str]]:
    """Each with its reason. One that is much weaker than the best is left out."""
    passed = [answer for answer in answers if answer.item.status not in FINISHED and _is_convincing(answer)]
    return [
        (answer.item, f"shares {', '.join(answer.matched)} ({answer.coverage:.0%} of the prompt's weight)")
        for answer in passed[:MOST_RECALLED]
        if not _is_outshone(answer, passed[0])
    ]


def _is_outshone(answer: Scored, best: Scored) -> bool:
    """One that shares only some of the best one's words is mostly the same fact about something else."""
    is_subsumed = set(answer.matched) < set(best.matched)
    return answer.coverage < best.coverage * (_SHARE_IF_SUBSUMED if is_subsumed else _SHARE_OF_BEST)


def _is_convincing(answer: Scored) -> bool:
    """The more words are shared, and the fewer records could share them, the less they need to cover."""
    telling = [word for word in answer.matched if not is_common(word)]
    words = len(telling) + _COMMON_WORD * (len(answer.matched) - len(telling))
    if words < 1 or words >= (2 if answer.pool <= _SMALL_STORE else 4):
        return words >= 1
    # One word must be a tenth of the prompt with one record, a fifth with 30, and two thirds with 10,000.
    needed: float = 0.1 * answer.pool**0.21
    if not telling:
        return answer.coverage >= needed * _ONLY_COMMON_WORDS
    if words < 2 and _is_name(telling[0], answer.item.text):
        needed *= _NAME_DISCOUNT
    return answer.coverage >= (needed if words == 1 else min(needed / words**0.7, _ENOUGH_FOR_SEVERAL))


def _is_name(word: str, text: str) -> bool:
    """Whether the record writes it like Redis, CORS or useFlag, other than by starting a sentence."""
    spellings = re.finditer(rf"(?i)(\w )?\b({re.escape(word)})\b", text)
    return any(map(str.isupper, "".join(found[2] if found[1] else found[2][1:] for found in spellings)))
