"""Text: cleaning it, cutting it into words, marking matches, translating. Doors import these names from here."""

from earmark.text.clean import (
    approximate_tokens,
    clean_query,
    counted,
    encodable,
    one_line,
    preview,
    printable,
)
from earmark.text.languages import NAMES, SAMPLE_LENGTH
from earmark.text.marks import excerpt, match_spans, strictest_marks
from earmark.text.translate import _, later, use_language
from earmark.text.words import fold

__all__ = [
    "NAMES",
    "SAMPLE_LENGTH",
    "_",
    "approximate_tokens",
    "clean_query",
    "counted",
    "encodable",
    "excerpt",
    "fold",
    "later",
    "match_spans",
    "one_line",
    "preview",
    "printable",
    "strictest_marks",
    "use_language",
]
