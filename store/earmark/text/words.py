"""How text becomes index words. Queries and stored text go through the same steps."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

# A longer text is kept and quoted whole, but only found by its beginning.
MAX_INDEXED_CHARACTERS = 1_000_000

# A pattern for those that tell of an error in a line of a command's output, in lower case.
ERROR_WORDS = "error|fail|fatal|panic|not found|no such|denied|cannot|invalid|unknown"

_NON_ASCII = "[^\x00-\x7f]+"
# Scripts written without spaces. Each character is a word, and a query of several is a phrase.
_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),
    (0x3040, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
# Letters whose stroke or ligature Unicode does not take apart, and typographic forms of ASCII signs.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_PLAIN_SIGNS = {"‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-", "‑": "-"}
_PLAIN = _PLAIN_LETTERS | _PLAIN_SIGNS
_CAMEL_PART = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_INNER_CAPITAL = re.compile("[a-z0-9][A-Z]|[A-Z][A-Z][a-z][a-z]")
# From where a word's second part starts to its end, in a text that `_SHAPES` has translated.
_LATER_PARTS = re.compile(b"A(?:(?<=aA)|Aaa)[Aa]*+")


def _in_word(byte: int) -> int:
    """ASCII letters become small and ASCII signs become spaces. The bytes of other characters stay."""
    if byte > 127:
        return byte
    if chr(byte).isalnum():
        return ord(chr(byte).lower())
    return ord(" ")


def _shape(byte: int) -> int:
    """`A` for an ASCII capital, `a` for a small letter or a digit, and a space for all else."""
    if byte > 127 or not chr(byte).isalnum():
        return ord(" ")
    if chr(byte).isupper():
        return ord("A")
    return ord("a")


_ASCII = bytes(range(128))
_ASCII_TO_WORDS = bytes(map(_in_word, range(256)))
_SHAPES = bytes(map(_shape, range(256)))


def is_unspaced(character: str) -> bool:
    return any(first <= ord(character) <= last for first, last in _UNSPACED)


class _Folded(dict[int, str]):
    """A translation table that fills itself: lower case, and no accents."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code).casefold()).lower()
        bare = "".join(_PLAIN.get(part, part) for part in parts if not _is_ignored(part))
        self[code] = unicodedata.normalize("NFC", bare)
        return self[code]


def _is_ignored(character: str) -> bool:
    """Accents, variation selectors and soft hyphens."""
    return "\u0300" <= character <= "\u036f" or "\ufe00" <= character <= "\ufe0f" or character == "\xad"


class _Spaced(dict[int, str]):
    """Like `_Folded`, with a space for each sign and around each character of an unspaced script."""

    def __missing__(self, code: int) -> str:
        self[code] = "".join(map(_spaced, FOLDED[code]))
        return self[code]


def _spaced(character: str) -> str:
    if unicodedata.category(character)[0] not in "LNM":
        return " "
    return f" {character} " if is_unspaced(character) else character


FOLDED = _Folded()
_SPACED = _Spaced()


def fold(text: str) -> str:
    """The form in which literal text is compared: no case and no accents, with signs kept."""
    return _translated(text, FOLDED).lower()


def words(text: str) -> list[str]:
    """The text's words, with no case, accents or signs."""
    # Most texts have nothing beyond ASCII but dashes, arrows and the like, which become spaces either way.
    if text.isascii() or all(_SPACED[ord(character)].isspace() for character in set(beyond_ascii(text))):
        encoded = text.encode("ascii", "replace")
    else:
        encoded = _translated(text, _SPACED).encode()
    return encoded.translate(_ASCII_TO_WORDS).decode().split()


def beyond_ascii(text: str) -> str:
    if text.isascii():
        return ""
    return text.encode("utf-8", "surrogatepass").translate(None, _ASCII).decode("utf-8", "surrogatepass")


def _translated(text: str, table: dict[int, str]) -> str:
    if text.isascii():
        return text
    return re.sub(_NON_ASCII, lambda run: unicodedata.normalize("NFKC", run[0]).translate(table), text)


def camel_parts(word: str) -> list[str]:
    """`parseHTTPHeader` gives parse, http and header; a plain word gives nothing."""
    if not _INNER_CAPITAL.search(word):
        return []
    return [part.lower() for part in _CAMEL_PART.findall(word)]


def compounds(text: str) -> dict[str, str]:
    """Each camelCase word as it is written, with its parts: `getUser` and "get user"."""
    return {word: parts for word in _with_inner_capitals(text) if (parts := _spaced_parts(word))}


@lru_cache(maxsize=8192)
def _spaced_parts(word: str) -> str:
    return " ".join(camel_parts(word))


def _with_inner_capitals(text: str) -> Iterator[str]:
    """The words that may be camelCase. Searching the text's shape is far quicker than testing every word."""
    shape = text.encode("ascii", "replace").translate(_SHAPES)
    for later in _LATER_PARTS.finditer(shape):
        start, end = later.span()
        yield text[shape.rfind(b" ", 0, start) + 1 : end]
