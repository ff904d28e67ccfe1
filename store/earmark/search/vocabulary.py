"""The words that a shelf holds, against which a half-remembered word is completed or corrected."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

SCHEMA = (
    "CREATE TABLE vocabulary (word TEXT UNIQUE NOT NULL)",
    # The same words again, a line each and grouped by length: scanning these is what makes typos cheap.
    "CREATE TABLE spellings (length INTEGER NOT NULL, words TEXT NOT NULL)",
    "CREATE INDEX spellings_by_length ON spellings (length)",
)

# Longer runs of letters are hashes and encoded data. They are still found whole or by prefix.
LONGEST_WORD = 64
MAX_EXPANSIONS = 64
_TWO_EDITS_FROM = 8
_CHUNK_CHARACTERS = 32_000
_AFTER_EVERY_WORD = "\U0010ffff"


class Vocabulary:
    """Only grows, until `clear`: a word whose last message is gone merely matches nothing."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._spellings: dict[int, str] = {}
        self._loaded_at: object = None

    def add(self, words: Iterable[str]) -> None:
        execute = self._connection.execute
        last = execute("SELECT coalesce(max(rowid), 0) FROM vocabulary").fetchone()[0]
        rows = [(word,) for word in sorted(words) if len(word) <= LONGEST_WORD]
        self._connection.executemany("INSERT OR IGNORE INTO vocabulary VALUES (?)", rows)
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
        self._loaded_at = None

    def __contains__(self, word: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM vocabulary WHERE word = ?", (word,)).fetchone())

    def completions(self, prefix: str) -> list[str] | None:
        """None if there are too many to name."""
        rows = self._connection.execute(
            "SELECT word FROM vocabulary WHERE word >= ? AND word < ? LIMIT ?",
            (prefix, prefix + _AFTER_EVERY_WORD, MAX_EXPANSIONS + 1),
        ).fetchall()
        return [word for (word,) in rows] if len(rows) <= MAX_EXPANSIONS else None

    def containing(self, part: str) -> list[str]:
        """The shortest words that hold `part` after their first letter."""
        found: dict[str, None] = {}
        for length in range(len(part) + 1, LONGEST_WORD + 1):
            lines = self._of_length(length)
            place = lines.find(part)
            while place >= 0 and len(found) < 4 * MAX_EXPANSIONS:
                start = place - place % (length + 1)
                if place > start:
                    found[lines[start : start + length]] = None
                place = lines.find(part, start + length)
        return list(found)

    def corrections(self, word: str, edits: int) -> list[str]:
        """The words exactly this many edits away; swapping two neighbours counts as one."""
        if edits > 1 and len(word) < _TWO_EDITS_FROM:
            return []
        lengths = range(len(word) - edits, len(word) + edits + 1)
        candidates = "".join(map(self._of_length, lengths)).split()
        if not candidates:
            return []
        from rapidfuzz import process  # Slow to import, and most searches are answered before this tier.
        from rapidfuzz.distance import OSA

        close = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return [candidate for candidate, distance, _ in close if distance == edits][:MAX_EXPANSIONS]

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
            found += pattern.findall("\n" + self._of_length(length))
            if len(found) >= MAX_EXPANSIONS:
                break
        return found[:MAX_EXPANSIONS]

    def refresh(self) -> None:
        """Call it before a search: another process may have added words."""
        newest = self._connection.execute("SELECT rowid, word FROM vocabulary ORDER BY 1 DESC").fetchone()
        if newest != self._loaded_at:
            self._loaded_at, self._spellings = newest, {}

    def _of_length(self, length: int) -> str:
        if length not in self._spellings:
            rows = self._connection.execute("SELECT words FROM spellings WHERE length = ?", (length,))
            self._spellings[length] = "".join(words for (words,) in rows)
        return self._spellings[length]
