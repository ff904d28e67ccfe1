"""What every explicit write must pass. A refusal never repeats a secret."""

import re
from collections.abc import Iterable

from earmark.arguments import MAX_ENTRY, MAX_TEXT
from earmark.errors import Refused
from earmark.text.clean import WHITESPACE, encodable, is_blank, one_line

MAX_ENTRY_PARTS = 1000
MAX_REASON = 2000
MAX_NAME = 200
MAX_TAGS = 50


def checked_text(text: str, what: str = "The text", limit: int = MAX_TEXT) -> str:
    if len(text) > limit:
        raise Refused(
            f"{what} has {len(text):,} characters, and the limit is {limit:,}. Shorten or split it."
        )
    if is_blank(one_line(text)):
        raise Refused(f"{what} is empty, so nothing was changed.")
    _refuse_secrets(text)
    return encodable(text.replace("\r\n", "\n").replace("\0", " ")).strip(WHITESPACE)


def checked_parts(*parts: str) -> list[str]:
    """The parts of one write to pi.md, such as a title, a body and a list's items. Any may be empty."""
    if len(parts) > MAX_ENTRY_PARTS or sum(map(len, parts)) > MAX_ENTRY:
        raise Refused(
            f"One write can hold {MAX_ENTRY:,} characters in {MAX_ENTRY_PARTS:,} items, and this is more. "
            "Shorten or split it."
        )
    _refuse_secrets(*parts)
    return [encodable(part) for part in parts]


def refuse_keyed_secret(key: str | None, text: str) -> None:
    """A value that is harmless alone can be a secret under a key or a title such as db_password."""
    if key:
        _refuse_secrets(f"{key}: {text}")


def checked_reason(reason: str) -> str:
    return "" if is_blank(reason) else checked_text(reason, "The reason", MAX_REASON)


def checked_name(name: str, what: str) -> str:
    return one_line(checked_text(name, what, MAX_NAME))


def checked_word(word: str, what: str) -> str:
    """`In Progress` and `in-progress` both give `in_progress`."""
    return re.sub(r"[ -]+", "_", checked_name(word, what).lower())


def checked_tags(tags: Iterable[str]) -> tuple[str, ...]:
    words = [word.lstrip("#") for tag in tags for word in tag.replace(",", " ").split()]
    distinct = tuple(dict.fromkeys(word.lower() for word in words if word))
    if len(distinct) > MAX_TAGS:
        raise Refused(f"A record can have {MAX_TAGS} tags, not {len(distinct):,}.")
    return tuple(checked_name(tag, "A tag") for tag in distinct)


def _refuse_secrets(*texts: str) -> None:
    from earmark.text.secrets import refuse_secrets  # Slow to load, and only writers need it.

    refuse_secrets(*texts)
