"""A query that spells out a command, as `git diff parser` does, asks for it, even if it only looks around."""

import re
from collections.abc import Sequence

from earmark.search.index import Hit
from earmark.search.order import USES_OF_KIND
from earmark.search.syntax import Term
from earmark.search.tiers import WHOLE, Tiers
from earmark.search.visible import Subset
from earmark.text.words import words

# Fewer words name a subject, for which what was said comes first.
_FEWEST_WORDS = 3
_CANDIDATES = 60
_MOST_COMMANDS = 4
# The first two words of each part of a command line: a program, and perhaps its subcommand.
_PROGRAM = r"(?:^|[|;&\n]) *([\w-]+)(?: +(\w[\w-]*)(?!\S))?"


def named_commands(history: Sequence[Subset], terms: Sequence[Term]) -> list[Hit]:
    """The few shortest that hold all the terms, and one of them as their program."""
    if sum(len(term.words) for term in terms) < _FEWEST_WORDS:
        return []
    typed = {term.text for term in terms}
    found: dict[str, Hit] = {}
    for index, selection, skip in Tiers(history, terms).up_to(WHOLE):
        rowids = index.best(selection.of_uses(USES_OF_KIND["command"]), _CANDIDATES, skip)
        for rowid, item in sorted(index.items(rowids).items(), reverse=True):
            line = item.command_line
            # The lines of a here-document name no programs.
            programs = re.findall(_PROGRAM, line.partition("<<")[0])
            if any(not typed.isdisjoint(names) for names in programs):
                found.setdefault(line, (index, rowid))
    shortest = sorted(found, key=lambda line: len("".join(set(words(line)))))
    return [found[line] for line in shortest[:_MOST_COMMANDS]]
