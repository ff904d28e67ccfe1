"""Measurements that take turns."""

import statistics
from collections.abc import Sequence


def warm_medians(rounds: Sequence[Sequence[float]]) -> list[float]:
    """The median of each column. The first round only warms up, and is left out."""
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]
