"""What is asked of a search, and what comes back."""

from typing import Literal, NamedTuple

from earmark.item import ROLES, Item
from earmark.kinds import KINDS

Scope = Literal["cwd", "project", "all", "session"]
SCOPES: tuple[Scope, ...] = ("cwd", "project", "all", "session")

FILTERS = ("kind", "role", "agent", "tag", "dir", "file", "branch", "is", "since", "before")
_TIMES = ("today", "yesterday", "3d", "1w", "2w", "1mo", "6mo", "1y")
# What is offered after a filter's name, where that does not depend on what is stored.
FILTER_VALUES = {"kind": KINDS, "role": ROLES, "is": ("failed",), "since": _TIMES, "before": _TIMES}


class Query(NamedTuple):
    # As typed: words, "a phrase", !excluded, and filters such as kind:fact or since:2w.
    text: str = ""
    scope: Scope = "cwd"
    # Empty means every kind.
    kinds: tuple[str, ...] = ()
    role: str | None = None
    limit: int = 50
    # Leaves out what `policy` closes to a model. A model's backend sets it on every query.
    for_model: bool = False
    # False trades the search for unknown pi.md files in subfolders for speed, as each prompt must.
    explores: bool = True
    # If the exact matches leave room, the best partial ones follow them.
    related: bool = False
    # As `file:` in the text, but it holds for a question too.
    file: str | None = None
    # False goes by words alone, even where meaning is on.
    by_meaning: bool = True
    # False spares looking for changed files and conflicts, for a caller that drops most of what it gets.
    with_doubts: bool = True


class Results(NamedTuple):
    items: list[Item]
    # False when `limit` cut the exact matches; `Search.count` then gives the total.
    complete: bool
    # The words that the query stood for, corrections and completions included; for `match_spans`.
    marks: tuple[str, ...] = ()
    # How many of the items, at the end, match only in part. Each has `details["related"]`.
    related: int = 0

    @property
    def exact(self) -> int:
        """How many items stand above the divider."""
        return len(self.items) - self.related


class Nearness(NamedTuple):
    """Of a record to a question, by meaning."""

    cosine: float
    # The mean cosine of the second to the tenth nearest records. In a crowd, being near means less.
    crowd: float
    # How near it is to prompts that could come in any project.
    generality: float


class Scored(NamedTuple):
    """An answer to a question, with the evidence by which a caller can decide to abstain."""

    item: Item
    # Relative to the other answers to the same question.
    score: float
    # The question's words that the item holds.
    matched: tuple[str, ...]
    # Their share, from 0 to 1, of the weight of all its words; rare words weigh more.
    coverage: float
    # How many items were searched; a match means less among many.
    pool: int = 0
    # How many of them hold the rarest of the matched words.
    holders: int = 1
    # The question holds its id or key.
    is_named: bool = False
    # None unless meaning is on and the item has a vector.
    nearness: Nearness | None = None


class Progress(NamedTuple):
    """Of reading transcripts into the index."""

    files_done: int
    files: int
    bytes_done: int
    bytes: int
