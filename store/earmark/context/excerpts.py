"""Cutting what was said down to size, for digests and handoffs."""

from earmark.policy import redacted
from earmark.text.clean import one_line, preview, printable

GAP = "[…]"
# Secrets are looked for this far past a cut, so that none is cut in half and missed.
_MARGIN = 4000
# With less room, only the start is worth giving.
_LEAST_FOR_BOTH_ENDS = 250


def safe(text: str, most: int) -> str:
    """Redacted, fit for a terminal, and shortened."""
    reach = most + _MARGIN
    if len(text) > 2 * reach:
        text = f"{text[:reach]}\n{text[-reach:]}"
    return shortened(redacted(printable(text)).strip(), most)


def shortened(text: str, most: int) -> str:
    """Both ends stay: a request often follows what was pasted, and an answer ends with what comes next."""
    if len(text) <= most:
        return text
    if most < _LEAST_FOR_BOTH_ENDS:
        return preview(text, most)
    third = most // 3
    start, end = text[: 2 * third - len(GAP) - 2], text[-third:]
    return f"{_to_last_break(start)} {GAP} {_to_last_break(end[::-1])[::-1]}"


def as_line(text: str, most: int) -> str:
    return shortened(one_line(text), most)


def _to_last_break(text: str) -> str:
    """Ends with a line, or else with a word, unless that would lose much."""
    for mark in "\n ":
        if (at := text.rfind(mark)) > len(text) * 0.75:
            return text[:at].rstrip()
    return text
