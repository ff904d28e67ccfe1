"""Making stored text safe to show, paste and encode. What is stored is never cleaned."""

import re

# JavaScript's whitespace, which pi and pi-recall go by. `str.strip` differs on U+001C-001F, 0085 and FEFF.
WHITESPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)

# Patterns stay strings: `re` compiles each on first use, which keeps them off the start-up path.
_BIDI = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
# Only a whole sequence goes. Of one that never ends, just the escape character does.
_ESCAPES = rf"\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b\[[0-?]*+[!-/]*+[@-~]|[\x1b{_BIDI}]"
_BLANKS = rf"[\x00-\x1f\x7f-\x9f{WHITESPACE}]+"
_SURROGATE = "[\ud800-\udfff]"


def is_blank(text: str) -> bool:
    return not text.strip(WHITESPACE)


def encodable(text: str) -> str:
    """Replaces half surrogate pairs, which agents write and neither UTF-8 nor SQLite can hold."""
    if not text.isascii():
        # Trying is many times faster than searching.
        try:
            text.encode()
        except UnicodeEncodeError:
            return re.sub(_SURROGATE, "\ufffd", text)
    return text


def without_credentials(text: str) -> str:
    """Drops the name and password from each web address."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def one_line(text: str) -> str:
    """No escape sequences or bidi controls, and single spaces for all the rest."""
    if _is_plain(text):
        return " ".join(text.split())
    without_escapes = re.sub(_ESCAPES, "", text)
    return encodable(re.sub(_BLANKS, " ", without_escapes).strip(" "))


def without_colours(text: str) -> str:
    """Cuts the codes for colours and the cursor, which would stick to the word that follows."""
    return re.sub(r"\x1b\[[0-9;:?]*[A-Za-z]", "", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Keeps lines, tabs and spacing, but nothing that a terminal would act on."""
    if _is_plain(text):
        return text
    without_escapes = re.sub(_ESCAPES, "", text)
    lines = re.sub("\r\n|[\r\x85\u2028\u2029]", "\n", without_escapes)
    return encodable(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", lines))


def _is_plain(text: str) -> bool:
    """Most texts are, and this tells it much faster than the patterns can."""
    return text.replace("\n", " ").isprintable()


def clean_query(query: str) -> str:
    """Each control, separator and bidi character becomes a space."""
    if query.isprintable():
        return query
    return encodable(re.sub(rf"[\x00-\x1f\x7f-\x9f\u2028\u2029{_BIDI}]", " ", query))


def preview(text: str, length: int) -> str:
    """One line of at most `length` characters, ending in an ellipsis if it was cut."""
    line = one_line(text)
    if len(line) <= length:
        return line
    return line[: length - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    """`1 fact`, `2,000 facts`, `3 progress`."""
    if number == 1 or noun.endswith("s"):
        return f"{number:,} {noun}"
    return f"{number:,} {noun}s"


def approximate_tokens(text: str) -> int:
    """Four bytes to a token is near enough for English, code and CJK alike."""
    return (len(text.encode("utf-8", "replace")) + 3) // 4
