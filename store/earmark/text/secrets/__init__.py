"""Finding credentials in text, to refuse or redact them. Best effort, offline, and linear in the text."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from earmark.errors import Refused
from earmark.text.secrets.rules import RULES, Rule


class Finding(NamedTuple):
    start: int
    end: int
    name: str


# Each keyword with the place of its rule in the table.
_KEYWORDS = [(keyword, rank) for rank, rule in enumerate(RULES) for keyword in rule.keywords.split("|")]
# One pass finds them all. Most texts have none, and cost no more than this.
_SCANNER = AhoCorasick([keyword for keyword, _ in _KEYWORDS], implementation=Implementation.DFA)


def find_secrets(text: str) -> list[Finding]:
    """In the order of the text, without overlaps."""
    merged: list[Finding] = []
    for finding in sorted(_findings(text), key=lambda found: found.start):
        if merged and finding.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(finding.end, merged[-1].end))
        else:
            merged.append(finding)
    return merged


def _findings(text: str) -> Iterator[Finding]:
    for rank, keyword_ends in sorted(_keyword_ends(text).items()):
        rule = RULES[rank]
        for match in filter(rule.is_real, _matches(rule, text, keyword_ends)):
            yield Finding(*match.span(match.re.groupindex.get("value", 0)), rule.name)


def _keyword_ends(text: str) -> dict[int, list[int]]:
    """By the rank of the rule."""
    # Only this letter grows in lower case, which would shift the positions.
    lowered = text.replace("İ", "I").lower()
    if not lowered.isascii():
        # The scanner takes no half surrogate.
        lowered = lowered.encode(errors="replace").decode()
    ends: dict[int, list[int]] = {}
    for index, _, end in _SCANNER.find_matches_as_indexes(lowered, overlapping=True):
        ends.setdefault(_KEYWORDS[index][1], []).append(end)
    return ends


def _matches(rule: Rule, text: str, keyword_ends: list[int]) -> Iterator[re.Match[str]]:
    pattern = _compiled(rule.pattern)
    if rule.anywhere:
        yield from pattern.finditer(text)
        return
    covered = 0
    for end in keyword_ends:
        if end > covered and (match := pattern.match(text, end)):
            yield match
            covered = match.end()


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def redact(text: str) -> str:
    """Replaces each secret by a mark such as `[redacted: password]`."""
    pieces, position = [], 0
    for start, end, name in find_secrets(text):
        pieces += [text[position:start], f"[redacted: {name}]"]
        position = end
    return "".join(pieces) + text[position:]


def redact_json(value: Any) -> Any:
    """Redacts every string among nested JSON values."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        return {key: redact_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(inner) for inner in value]
    return value


def refuse_secrets(*texts: str | None) -> None:
    """Guards an explicit write. The message names the kind of secret, never the secret."""
    for text in texts:
        for finding in _findings(text or ""):
            raise Refused(
                f"This seems to hold a secret ({finding.name}), so nothing was stored. "
                "Leave the value out and say where it is kept instead."
            )
