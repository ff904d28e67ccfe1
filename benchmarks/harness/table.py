"""The results as one Markdown table."""

import os
import platform
import re
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.bench import Bench


class Row(NamedTuple):
    """A target applies to the ratio of figure to baseline, or to the figure where there is no baseline."""

    measure: str
    figure: float
    unit: str = ""
    # From the same run and in the same unit; `against` says what it is.
    baseline: float | None = None
    against: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def judged(self) -> float:
        if self.baseline is None:
            return self.figure
        return self.figure / self.baseline if self.baseline else float("inf")

    @property
    def is_met(self) -> bool | None:
        if self.at_most is not None:
            return self.judged <= self.at_most
        return None if self.at_least is None else self.judged >= self.at_least

    def cells(self) -> list[str]:
        sign, limit = ("≥", self.at_least) if self.at_most is None else ("≤", self.at_most)
        if self.baseline is None:
            baseline, ratio, target = "", "", _amount(limit or 0, self.unit)
        else:
            baseline = f"{_amount(self.baseline, self.unit)} {self.against}"
            ratio, target = _ratio(self.judged), _ratio(limit or 0)
        verdict = {None: "", True: "met", False: "**missed**"}[self.is_met]
        figure = _amount(self.figure, self.unit)
        return [self.measure, figure, baseline, ratio, "" if limit is None else f"{sign} {target}", verdict]


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{number}{'' if unit in ('', '%') else ' '}{unit}"


def _ratio(value: float) -> str:
    return f"1/{_amount(1 / value, '')}" if 0 < value < 0.4 else _amount(value, "")


def markdown(groups: Mapping[str, Sequence[Row]]) -> str:
    lines = [
        ["Measure", "Figure", "Baseline", "Ratio", "Target", ""],
        ["---", "--:", "---", "--:", "--:", "---"],
    ]
    for title, rows in groups.items():
        if rows:
            lines += [[f"**{title}**", "", "", "", "", ""], *(row.cells() for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def conditions(bench: Bench) -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    versions = [
        f"Python {platform.python_version()}",
        f"SQLite {sqlite3.sqlite_version}",
        *bench.peers.versions,
    ]
    return (
        f"Measured in {'CPU' if bench.counts_cpu else 'wall'} time with seed {bench.seed} on {os.cpu_count()} cores of "
        f"{model[1] if model else platform.machine()} with {memory:.0f} GB, {platform.system()}; {', '.join(versions)}."
    )
