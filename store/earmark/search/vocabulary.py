"""The words that a shelf holds, against which a half-remembered word is completed or corrected."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import wraps
from itertools import pairwise
from typing import Concatenate, ParamSpec

from earmark.search.selection import any_of, phrase

SCHEMA = (
    "CREATE TABLE vocabulary (word TEXT UNIQUE NOT NULL)",
    # The same words again, a line each and grouped by length: scanning these is what makes typos cheap.
    "CREATE TABLE spellings (length INTEGER NOT NULL, words TEXT NOT NULL)",
    "CREATE INDEX spellings_by_length ON spellings (length)",
    # And once more by their English stems, which SQLite knows how to find.
    "CREATE VIRTUAL TABLE word_stems USING fts5(word, content='', columnsize=0, detail=none, tokenize='porter ascii')",
)

# Longer runs of letters are hashes and encoded data. They are still found whole or by prefix.
LONGEST_WORD = 64
MAX_EXPANSIONS = 64
_TWO_EDITS_FROM = 8
_CHUNK_CHARACTERS = 32_000
_AFTER_EVERY_WORD = "\U0010ffff"
_MOST_ANSWERS_KEPT = 500

P = ParamSpec("P")


def _remembered(
    scan: Callable[Concatenate["Vocabulary", P], list[str]],
) -> Callable[Concatenate["Vocabulary", P], list[str]]:
    """From one key to the next, all terms but the last stay the same."""

    @wraps(scan)
    def call(self: "Vocabulary", /, *arguments: P.args, **options: P.kwargs) -> list[str]:
        key = (scan, *arguments, *options.items())
        if key not in self._answers:
            if len(self._answers) >= _MOST_ANSWERS_KEPT:
                self._answers.clear()
            self._answers[key] = scan(self, *arguments, **options)
        return self._answers[key]

    return call


class Vocabulary:
    """Only grows, until `clear`: a word whose last message is gone merely matches nothing."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._spellings: dict[int, str] = {}
        self._loaded_at: object = None
        self._answers: dict[Hashable, list[str]] = {}

    def add(self, words: Iterable[str]) -> None:
        execute = self._connection.execute
        last = execute("SELECT coalesce(max(rowid), 0) FROM vocabulary").fetchone()[0]
        rows = [(word,) for word in sorted(words) if len(word) <= LONGEST_WORD]
        self._connection.executemany("INSERT OR IGNORE INTO vocabulary VALUES (?)", rows)
        execute(
            "INSERT INTO word_stems (rowid, word) SELECT rowid, word FROM vocabulary WHERE rowid > ?", (last,)
        )
        by_length = defaultdict(list)
        for (word,) in execute("SELECT word FROM vocabulary WHERE rowid > ?", (last,)):
            by_length[len(word)].append(word + "\n")
        for length, lines in by_length.items():
            appended = execute(
                "UPDATE spellings SET words = words || ?1 WHERE length(words) < ?2 "
                "AND rowid = (SELECT max(rowid) FROM spellings WHERE length = ?3)",
                ("".join(lines), _CHUNK_CHARACTERS, length),
            )
            if not appended.rowcount:
                execute("INSERT INTO spellings VALUES (?, ?)", (length, "".join(lines)))

    def clear(self) -> None:
        self._connection.execute("DELETE FROM vocabulary")
        self._connection.execute("DELETE FROM spellings")
        self._connection.execute("INSERT INTO word_stems (word_stems) VALUES ('delete-all')")
        self._loaded_at = None

    def __contains__(self, word: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM vocabulary WHERE word = ?", (word,)).fetchone())

    def inflected(self, expression: str) -> str:
        """Widens each lone word of an FTS5 expression to all that share its English stem."""
        return re.sub(r'"([^" ]+)"(?!\*)', lambda found: any_of(self._inflections(found[1])), expression)

    def _inflections(self, word: str) -> list[str]:
        rows = self._connection.execute(
            "SELECT word FROM vocabulary WHERE rowid IN (SELECT rowid FROM word_stems WHERE word_stems MATCH ?)",
            (phrase([word]),),
        )
        return [phrase([form]) for form in {word, *(found for (found,) in rows)}]

    def has_prefix(self, prefix: str) -> bool:
        statement = "SELECT 1 FROM vocabulary WHERE word >= ? AND word < ?"
        return bool(self._connection.execute(statement, (prefix, prefix + _AFTER_EVERY_WORD)).fetchone())

    def completions(self, prefix: str) -> list[str] | None:
        """None if there are too many to name."""
        rows = self._connection.execute(
            "SELECT word FROM vocabulary WHERE word >= ? AND word < ? LIMIT ?",
            (prefix, prefix + _AFTER_EVERY_WORD, MAX_EXPANSIONS + 1),
        ).fetchall()
        return [word for (word,) in rows] if len(rows) <= MAX_EXPANSIONS else None

    @_remembered
    def containing(self, part: str) -> list[str]:
        """The shortest words that hold `part` after their first letter."""
        found: dict[str, None] = {}
        for length in range(len(part) + 1, LONGEST_WORD + 1):
            lines = self._of_length(length)
            place = lines.find(part)
            while place >= 0 and len(found) < 4 * MAX_EXPANSIONS:
                start = place - place % (length + 1) + 1
                if place > start:
                    found[lines[start : start + length]] = None
                place = lines.find(part, start + length)
        return list(found)

    @_remembered
    def corrections(self, word: str, edits: int) -> list[str]:
        """The words exactly this many edits away; swapping two neighbours counts as one."""
        if edits > 1 and len(word) < _TWO_EDITS_FROM:
            return []
        candidates = sorted(set(self._sharing_a_piece(word, edits)) - {word})
        if not candidates:
            return []
        from rapidfuzz import process  # Slow to import, and most searches are answered before this tier.
        from rapidfuzz.distance import OSA

        close = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return [candidate for candidate, distance, _ in close if distance == edits][:MAX_EXPANSIONS]

    def _sharing_a_piece(self, word: str, edits: int) -> Iterator[str]:
        """Cut into one piece more than there are edits, a word keeps one piece whole, and about in its place.

        A letter is left out between the pieces, so that a swap cannot spoil two.
        """
        cuts = [(len(word) + 1) * number // (edits + 1) for number in range(edits + 2)]
        for length in range(len(word) - edits, len(word) + edits + 1):
            lines = self._of_length(length)
            for first, end in pairwise(cuts):
                piece = word[first : end - 1]
                # The first and last pieces are at a line's ends, where the search can pin them.
                pinned = f"\n{piece}" if first == 0 else f"{piece}\n" if end > len(word) else piece
                place = lines.find(pinned)
                while place >= 0:
                    start = place - place % (length + 1) + 1
                    yield lines[start : start + length]
                    place = lines.find(pinned, start + length)

    @_remembered
    def spelling_out(self, letters: str) -> list[str]:
        """The shortest words that hold the letters in order, as `configuration` holds `cnfgrtn`."""
        first, *rest = map(re.escape, letters)
        # The word starts with the first letter, or with vowels that were left out like the others.
        pattern = re.compile(
            rf"\n([aeiou]{{0,2}}{first}"
            + "".join(rf"[^{letter}\n]*+{letter}" for letter in rest)
            + r"[^\n]*)"
        )
        found: list[str] = []
        for length in range(len(letters) + 1, min(2 * len(letters) + 2, LONGEST_WORD) + 1):
            found += pattern.findall(self._of_length(length))
            if len(found) >= MAX_EXPANSIONS:
                break
        return found[:MAX_EXPANSIONS]

    def refresh(self) -> None:
        """Call it before a search: another process may have added words."""
        newest = self._connection.execute("SELECT rowid, word FROM vocabulary ORDER BY 1 DESC").fetchone()
        if newest != self._loaded_at:
            self._loaded_at, self._spellings, self._answers = newest, {}, {}

    def _of_length(self, length: int) -> str:
        """The words, with a line break before and after each."""
        if length not in self._spellings:
            rows = self._connection.execute("SELECT words FROM spellings WHERE length = ?", (length,))
            self._spellings[length] = "".join(["\n", *(words for (words,) in rows)])
        return self._spellings[length]
