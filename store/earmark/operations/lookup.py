"""From an id, any unambiguous start of one, or a key, to the item."""

import contextlib
from collections.abc import Iterator

from earmark.errors import EarmarkError
from earmark.item import Item
from earmark.kinds import KINDS
from earmark.search.engine import Search
from earmark.search.query import Query
from earmark.stores.directory import Stores
from earmark.stores.prefixes import only_match
from earmark.stores.workspace.model import LIVE
from earmark.text.clean import encodable

_CURATED_KINDS = tuple(kind for kind in KINDS if kind != "message")


class Lookup:
    def __init__(self, stores: Stores, search: Search) -> None:
        self._stores = stores
        self._search = search

    def item(self, id_or_prefix: str, *, for_model: bool = False) -> Item:
        """Looks in every project, except for a model, which sees only what it may search."""
        return only_match(
            id_or_prefix, next(filter(None, self._candidates(id_or_prefix.strip(), for_model)), [])
        )

    def _candidates(self, wanted: str, for_model: bool) -> Iterator[list[Item]]:
        if not wanted:
            return
        # The usual case, a whole id from nearby, needs no look at transcripts or other projects.
        near = self._search.starting_with(wanted, Query("", "cwd", _CURATED_KINDS, for_model=for_model))
        yield [item for item in near if item.id == wanted]
        # Before prefixes: the key `db` could also be the start of an id.
        yield self._with_key(wanted, for_model)
        everywhere = Query("", "all", for_model=for_model)
        for spelling in dict.fromkeys((wanted, wanted.lower())):
            yield self._search.starting_with(spelling, everywhere)
        renamed = self._stores.workspace.alias(wanted.lower())
        yield [item for id_ in renamed for item in self._search.starting_with(id_, everywhere)]

    def _with_key(self, key: str, for_model: bool) -> list[Item]:
        workspace = self._stores.workspace
        # An unusable database must not keep a message from being found; the search reports it.
        with contextlib.suppress(EarmarkError):
            if not for_model or self._stores.is_trusted(workspace.path):
                return workspace.items(f"key = ? AND {LIVE}", encodable(key))
        return []
