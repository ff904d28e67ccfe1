"""How much of a query a text holds in one place. A long text holds many words by chance, but seldom side by side."""

import re
from collections.abc import Mapping

from earmark.text.words import fold

# About three sentences.
_PASSAGE_LENGTH = 300
_MOST_CHARACTERS = 8000
_MOST_PLACES = 200
# A text says at its start what it is about.
_LATER_WEIGHT = 0.7


def closeness(text: str, weights: Mapping[str, float]) -> float:
    """The most weight that one passage holds. The keys are the roots of words."""
    # `store` is to find `storing` too.
    weights = {root.rstrip("ey") if len(root) > 4 else root: weight for root, weight in weights.items()}
    folded = fold(text[:_MOST_CHARACTERS])
    places = sorted(
        (found.start(), start) for start in weights for found in re.finditer(re.escape(start), folded)
    )
    best, latest = 0.0, {}
    for place, start in places[:_MOST_PLACES]:
        latest[start] = place
        held = sum(weights[each] for each, at in latest.items() if place - at < _PASSAGE_LENGTH)
        best = max(best, held if place < _PASSAGE_LENGTH else held * _LATER_WEIGHT)
    return best
