"""Checking and comparing the texts that callers give."""

import unicodedata

from earmark.errors import Refused
from earmark.text.clean import encodable, is_blank

MAX_CHARACTERS = 200_000
MAX_ITEMS = 1000


def checked(*texts: str) -> list[str]:
    """The texts of one explicit write, fit to store."""
    from earmark.text.secrets import refuse_secrets

    if len(texts) > MAX_ITEMS or sum(map(len, texts)) > MAX_CHARACTERS:
        raise Refused(
            f"One write can hold {MAX_CHARACTERS:,} characters in {MAX_ITEMS:,} items, and this is more. "
            "Shorten or split it."
        )
    # A title and its text can make a secret together: "db password", "plum-42".
    refuse_secrets(*texts, ": ".join(texts[:2]))
    return [encodable(text) for text in texts]


def required(text: str, what: str) -> str:
    if is_blank(text) or not text.strip():
        raise Refused(f"{what} is empty. Give it some text.")
    return text


def comparable(text: str) -> str:
    """Alike for texts that differ only in case, spacing or the way an accent is encoded."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
