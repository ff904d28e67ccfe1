"""The words that an index holds, against which a half-remembered word is completed or corrected."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import wraps
from itertools import islice, pairwise
from typing import Any, Concatenate, ParamSpec, TypeVar

from earmark.search.selection import any_of, phrase

SCHEMA = (
    # `parts` are those of a word that was only ever seen as camelCase, and so is always indexed with them.
    "CREATE TABLE vocabulary (word TEXT UNIQUE NOT NULL, parts TEXT)",
    # The same words again, a line each and grouped by length: scanning these is what makes typos cheap.
    "CREATE TABLE spellings (length INTEGER NOT NULL, words TEXT NOT NULL)",
    "CREATE INDEX spellings_by_length ON spellings (length)",
)

# Longer runs of letters are hashes and encoded data. They are cut here, and found whole or by prefix.
LONGEST_WORD = 64
MAX_EXPANSIONS = 64
_MOST_HOLDERS = 256
_TWO_EDITS_FROM = 8
_CHUNK_CHARACTERS = 32_000
_AFTER_EVERY_WORD = "\U0010ffff"
_MOST_ANSWERS_KEPT = 500
_SHORTEST_STEM = 5

P = ParamSpec("P")
T = TypeVar("T")


def _remembered(
    scan: "Callable[Concatenate[Vocabulary, P], T]",
) -> "Callable[Concatenate[Vocabulary, P], T]":
    """From one key to the next, all terms but the last stay the same."""

    @wraps(scan)
    def call(self: "Vocabulary", /, *arguments: P.args, **options: P.kwargs) -> T:
        key = (scan, *arguments, *options.items())
        if key not in self._answers:
            if len(self._answers) >= _MOST_ANSWERS_KEPT:
                self._answers.clear()
            self._answers[key] = scan(self, *arguments, **options)
        answer: T = self._answers[key]
        return answer

    return call


def _stem_length(word: str, other: str) -> int:
    """The least that two forms of one word have in common."""
    shorter, longer = sorted((len(word), len(other)))
    return max(shorter - 2, longer // 2 + 1)


class Vocabulary:
    """Only grows, until `keep_only`: a word whose last message is gone merely matches nothing."""

    def __init__(self, connection: sqlite3.Connection, version: Callable[[], object]) -> None:
        self._version = version
        self._connection = connection
        self._spellings: dict[Hashable, str] = {}
        self._loaded_at: object = None
        self._answers: dict[Hashable, Any] = {}
        self._answered_at: object = None

    def add(self, plain: Iterable[str], compounds: Collection[tuple[str, str]]) -> None:
        """`compounds` are camelCase words in lower case, each with its parts."""
        execute = self._connection.execute
        last = execute("SELECT coalesce(max(rowid), 0) FROM vocabulary").fetchone()[0]
        short = sorted(pair for pair in compounds if len(pair[0]) < LONGEST_WORD)
        plain = {*plain, *" ".join(parts for _, parts in compounds).split()}
        plain.update(word for word, _ in compounds if len(word) >= LONGEST_WORD)
        self._connection.executemany(
            "INSERT INTO vocabulary VALUES (?1, ?2) ON CONFLICT (word) DO UPDATE SET parts = NULL WHERE parts != ?2",
            short,
        )
        # One JSON array crosses into SQLite several times faster than as many rows.
        execute(
            f"INSERT INTO vocabulary SELECT substr(value, 1, {LONGEST_WORD}), NULL FROM json_each(?) WHERE true "
            "ON CONFLICT (word) DO UPDATE SET parts = NULL WHERE parts NOT NULL",
            (json.dumps(sorted(plain), ensure_ascii=False),),
        )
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

    def keep_only(self, words: Iterable[str]) -> None:
        known = dict(self._connection.execute("SELECT word, parts FROM vocabulary"))
        kept = known.keys() & {word[:LONGEST_WORD] for word in words}
        self._connection.execute("DELETE FROM vocabulary")
        self._connection.execute("DELETE FROM spellings")
        self._connection.execute("INSERT INTO word_stems (word_stems) VALUES ('delete-all')")
        self.add(
            plain=(word for word in kept if not known[word]),
            compounds=[(word, known[word]) for word in kept if known[word]],
        )

    @_remembered
    def __contains__(self, word: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM vocabulary WHERE word = ?", (word,)).fetchone())

    def inflected(self, expression: str, without: frozenset[str]) -> str:
        """Widens each lone word of an FTS5 expression to all that share its English stem."""

        def widened(found: re.Match[str]) -> str:
            return any_of(phrase([form]) for form in {found[1], *self._inflections(found[1]) - without})

        return re.sub(r'"([^" ]+)"(?!\*)', widened, expression)

    @_remembered
    def _inflections(self, word: str) -> set[str]:
        rows = self._connection.execute(
            "SELECT word FROM vocabulary WHERE rowid IN (SELECT rowid FROM word_stems WHERE word_stems MATCH ?)",
            (phrase([word]),),
        )
        forms = {found for (found,) in rows}
        if word.isascii():
            # With a Korean particle.
            statement = "SELECT word FROM vocabulary WHERE word >= ?1 || '가' AND word < ?1 || '힤'"
            forms.update(found for (found,) in self._connection.execute(statement, (word,)))
        return forms

    @_remembered
    def with_same_stem(self, word: str) -> list[str]:
        """The words that differ from it only by a few letters at the end, as suffixes make them in any language."""
        if len(word) < _SHORTEST_STEM:
            return []
        return [
            other
            for other in self.completions(word[:_SHORTEST_STEM], _MOST_HOLDERS)
            if other.startswith(word[: _stem_length(word, other)])
        ][:MAX_EXPANSIONS]

    @_remembered
    def completions(self, prefix: str, limit: int) -> list[str]:
        """Less those that a part of theirs stands for: whatever holds `poolSize` is found by `pool` too."""
        rows = self._connection.execute(
            "SELECT word FROM vocabulary WHERE word >= ?1 AND word < ?2 AND instr(ifnull(parts, ''), ?1) != 1 LIMIT ?3",
            (prefix, prefix + _AFTER_EVERY_WORD, limit),
        )
        return [word for (word,) in rows]

    @_remembered
    def containing(self, part: str) -> list[str]:
        """The shortest words that hold `part` after their first letter, less those that a part stands for."""
        lengths = range(len(part) + 1, LONGEST_WORD + 1)
        holders = (
            word for length in lengths for word in self._holding(part, length) if not word.startswith(part)
        )
        found: list[str] = []
        while len(found) < _MOST_HOLDERS and (batch := list(islice(holders, _MOST_HOLDERS))):
            rows = self._connection.execute(
                "SELECT word FROM json_each(?) CROSS JOIN vocabulary ON word = value "
                "WHERE NOT instr(ifnull(parts, ''), ?)",
                (json.dumps(batch, ensure_ascii=False), part),
            )
            found += (word for (word,) in rows)
        return found[:_MOST_HOLDERS]

    def _holding(self, piece: str, length: int) -> Iterator[str]:
        """The words of this length. A line break in `piece` stands for a word's start or end."""
        lines = self._of_length(length)
        at = lines.find(piece)
        while at >= 0:
            start = at - at % (length + 1) + 1
            yield lines[start : start + length]
            at = lines.find(piece, start + length)

    @_remembered
    def corrections(self, word: str, edits: int) -> list[str]:
        """The words exactly this many edits away; swapping two neighbours counts as one."""
        if edits > 1 and len(word) < _TWO_EDITS_FROM:
            return []
        candidates = list(set(self._sharing_a_piece(word, edits)) - {word})
        if not candidates:
            return []
        from rapidfuzz import process  # Slow to import, and most searches are answered before this tier.
        from rapidfuzz.distance import OSA

        close = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return sorted(candidate for candidate, distance, _ in close if distance == edits)[:MAX_EXPANSIONS]

    def _sharing_a_piece(self, word: str, edits: int) -> Iterator[str]:
        """Cut into one piece more than there are edits, a word keeps one piece whole, and about in its place.

        A letter is left out between the pieces, so that a swap cannot spoil two.
        """
        cuts = [(len(word) + 1) * number // (edits + 1) for number in range(edits + 2)]
        first, *middle, last = (word[start : end - 1] for start, end in pairwise(cuts))
        for length in range(len(word) - edits, len(word) + edits + 1):
            for piece in (f"\n{first}", *middle, f"{last}\n"):
                yield from self._holding(piece, length)

    @_remembered
    def spelling_out(self, letters: str) -> list[str]:
        """The shortest words that hold the letters in order, as `configuration` holds `cnfgrtn`."""
        first, *rest = map(re.escape, letters)
        # The word starts with the first letter, or with vowels that were left out like the others.
        start = f"[aeiou]{{0,2}}{first}"
        pattern = re.compile(
            rf"\n({start}" + "".join(rf"[^{letter}\n]*+{letter}" for letter in rest) + r"[^\n]*)"
        )
        found: list[str] = []
        for length in range(len(letters) + 1, min(2 * len(letters) + 2, LONGEST_WORD) + 1):
            found += pattern.findall(self._starting(start, length))
            if len(found) >= MAX_EXPANSIONS:
                break
        return found[:MAX_EXPANSIONS]

    def refresh(self) -> None:
        """Call it before a search: another process may have added words."""
        if (version := self._version()) != self._answered_at:
            self._answered_at, self._answers = version, {}
            newest = self._connection.execute("SELECT rowid, word FROM vocabulary ORDER BY 1 DESC").fetchone()
            if newest != self._loaded_at:
                self._loaded_at, self._spellings = newest, {}

    def _of_length(self, length: int) -> str:
        """The words, with a line break before and after each."""
        if length not in self._spellings:
            rows = self._connection.execute("SELECT words FROM spellings WHERE length = ?", (length,))
            self._spellings[length] = "".join(["\n", *(words for (words,) in rows)])
        return self._spellings[length]

    def _starting(self, start: str, length: int) -> str:
        """Those lines of `_of_length` that start with this pattern. Later keys scan only these."""
        if (start, length) not in self._spellings:
            self._spellings[start, length] = "".join(re.findall(rf"\n{start}.*", self._of_length(length)))
        return self._spellings[start, length]
