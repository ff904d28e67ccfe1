"""Stands in for the full-text tables where SQLite lacks FTS5. It answers the same SQL, by reading every row."""

import re
from collections.abc import Callable
from functools import lru_cache

SCHEMA = (
    "CREATE TABLE plain_words (id INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    "CREATE VIEW words (rowid, words, rank, text) AS SELECT id, text, NULL, text FROM plain_words",
    "CREATE TRIGGER change_words INSTEAD OF INSERT ON words BEGIN "
    "DELETE FROM plain_words WHERE new.words = 'delete' AND id = new.rowid; "
    "INSERT INTO plain_words SELECT new.rowid, new.text WHERE new.words IS NULL; END",
    "CREATE VIEW terms AS SELECT value AS term "
    """FROM plain_words, json_each('["' || replace(text, ' ', '","') || '"]')""",
    # Of English stems, it knows only plurals.
    "CREATE VIEW word_stems (rowid, word, word_stems) AS "
    "SELECT rowid, word, word || 's ' || rtrim(word, 's') FROM vocabulary",
    "CREATE TRIGGER change_stems INSTEAD OF INSERT ON word_stems BEGIN SELECT 1; END",
)

_Test = Callable[[str], bool]


def match(expression: str, words: str) -> bool:
    """SQLite calls this for `words MATCH expression`."""
    return _compiled(expression)(f" {words} ")


@lru_cache(maxsize=64)
def _compiled(expression: str) -> _Test:
    joined = expression.replace('" + "', " ")
    return _group(re.findall(r'"[^"]*"\*?|[()]|AND|OR|NOT', joined)[::-1])


def _group(tokens: list[str]) -> _Test:
    """Takes tokens from the end, up to a closing bracket. Our expressions put brackets around every OR."""
    wanted: list[_Test] = []
    unwanted: list[_Test] = []
    operator = "AND"
    while tokens and (token := tokens.pop()) != ")":
        if token in ("AND", "OR", "NOT"):
            operator = token
        else:
            test = _group(tokens) if token == "(" else _phrase(token)
            (unwanted if operator == "NOT" else wanted).append(test)
    combine = any if operator == "OR" else all
    return lambda words: combine(test(words) for test in wanted) and not any(test(words) for test in unwanted)


def _phrase(token: str) -> _Test:
    sought = f" {token[1:-2]}" if token.endswith("*") else f" {token[1:-1]} "
    return lambda words: sought in words
