"""Puts a run's table into the docs. A run of some benchmarks or sizes keeps the rows that it did not measure."""

from collections import Counter
from pathlib import Path

START = "<!-- scripts/benchmark --write replaces what follows -->"
END = "<!-- end of the measured table -->"
_HEADER_LINES = 2

# Each measure's line with the "…" lines below it, by its name and the number of its namesakes above.
_Group = dict[tuple[str, int], list[str]]


def rewrite_page(page: Path, report: str, *, is_partial: bool) -> None:
    before, _, rest = page.read_text("utf-8").partition(START)
    old, found, after = rest.partition(END)
    if not found:
        raise SystemExit(f"{page} lacks the lines {START} and {END}, so it was left alone.")
    if is_partial:
        old_table, *old_conditions = old.strip().split("\n\n")
        table, conditions = report.split("\n\n")
        report = "\n\n".join([_tables(old_table, table), *_conditions(old_conditions, conditions)])
    page.write_text(f"{before}{START}\n\n{report}\n\n{END}{after}", "utf-8")


def _tables(old: str, new: str) -> str:
    groups = _groups(old)
    for title, group in _groups(new).items():
        groups[title] = groups.get(title, {}) | group
    lines = new.splitlines()[:_HEADER_LINES]
    for title, group in groups.items():
        lines += [title, *(line for block in group.values() for line in block)]
    return "\n".join(lines)


def _groups(table: str) -> dict[str, _Group]:
    groups: dict[str, _Group] = {}
    for line in table.splitlines()[_HEADER_LINES:]:
        name = line.split("|")[1].strip()
        if name.startswith("**"):
            group, namesakes = groups.setdefault(line, {}), Counter[str]()
            block: list[str] = []
        elif name.startswith("…"):
            block.append(line)
        else:
            block = group[name, namesakes[name]] = [line]
            namesakes[name] += 1
    return groups


def _conditions(old: list[str], new: str) -> list[str]:
    """A sentence for each setting that rows were measured in, with the versions that any of its runs used."""
    versions: dict[str, dict[str, str]] = {}
    for sentence in [*old, new]:
        setting, _, programs = sentence.removesuffix(".").rpartition("; ")
        versions.setdefault(setting, {}).update({each.split()[0]: each for each in programs.split(", ")})
    return [f"{setting}; {', '.join(programs.values())}." for setting, programs in versions.items()]
