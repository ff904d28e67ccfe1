"""When the vectors of search by meaning are made and dropped."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from earmark.kinds import KEPT_KINDS
from earmark.search.indexes import Indexes, guarded
from earmark.search.query import Query, Scope
from earmark.search.syntax import parse
from earmark.search.visible import Subset, Visibility

if TYPE_CHECKING:
    from earmark.search.meaning.ranking import Meaning


class VectorUpkeep:
    def __init__(
        self, indexes: Indexes, visibility: Visibility, meaning_if_on: Callable[[], "Meaning | None"]
    ) -> None:
        self._indexes = indexes
        self._visibility = visibility
        self._meaning_if_on = meaning_if_on

    @guarded
    def add(
        self, scope: Scope, seconds: float | None, on_progress: Callable[[int, int], None] | None
    ) -> None:
        """For the records, notes and saved messages that have none."""
        if meaning := self._meaning_if_on():
            meaning.add_missing(self._kept_in(scope), seconds, on_progress)

    @guarded
    def count_missing(self) -> int:
        meaning = self._meaning_if_on()
        return len(meaning.missing(self._kept_in("project"))) if meaning else 0

    def _kept_in(self, scope: Scope) -> Subset:
        query = Query("", scope, KEPT_KINDS, explores=scope == "all")
        return self._visibility.of(query, parse("")).records[0]

    @guarded
    def drop(self, ids: Sequence[str]) -> None:
        """Of what has been forgotten or hidden. A hidden message stays in the index, and would keep its own."""
        # A refresh takes a plan's tasks along. Looking at every project is slow, and seldom needed.
        for scope in ("project", "all"):
            if self._indexes.records.rowids_of(ids):
                self._visibility.refresh(scope, explores=False)
        for index in (self._indexes.records, self._indexes.history):
            index.drop_vectors(index.rowids_of(ids))

    @guarded
    def drop_all(self) -> None:
        for index in (self._indexes.records, self._indexes.history):
            index.drop_vectors()
