"""Which documents a query may see, before its words are looked at."""

import contextlib
import os
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from earmark.history.model import Conversation
from earmark.kinds import HISTORY_KINDS, KEPT_KINDS, KINDS
from earmark.policy import WIDEST_SCOPE
from earmark.search.hidden import is_among
from earmark.search.index import Index
from earmark.search.indexes import Indexes
from earmark.search.live import Live
from earmark.search.order import ALL_USES, FAILURES, USES_OF_KIND
from earmark.search.query import Query, Scope
from earmark.search.record_index import SAVED, source_facet
from earmark.search.scopes import Scopes
from earmark.search.selection import Selection, any_of, facet, path_facet, phrase
from earmark.search.syntax import Parsed, Term
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.system.paths import is_within, normalise


class Subset(NamedTuple):
    """Some of the documents of one index."""

    owner: Index
    selection: Selection
    # Row ids to leave out: what is hidden, and messages that are listed as saved.
    skip: frozenset[int] = frozenset()

    def rowids(self) -> set[int]:
        """For an index that is small enough to list. A session asks about the same subset with every prompt."""
        index, selection, skip = self
        return index.remembered("members", (selection, skip), lambda: set(index.all(selection)) - skip)


class Visible(NamedTuple):
    query: Query
    # Empty, or the index of records.
    records: list[Subset]
    # The index of transcripts, and that of the live messages which are in none.
    history: list[Subset]

    @property
    def subsets(self) -> list[Subset]:
        return self.records + self.history

    def changed(self, change: Callable[[Selection], Selection]) -> "Visible":
        records, history = (
            [subset._replace(selection=change(subset.selection)) for subset in subsets]
            for subsets in (self.records, self.history)
        )
        return Visible(self.query, records, history)

    def without(self, excluded: list[Term]) -> "Visible":
        """`!word` drops whole words and their completions; a term with signs is dropped literally."""
        if not excluded:
            return self
        worded = [
            phrase(term.words) + ("" if term.quoted else "*") for term in excluded if not term.has_signs
        ]
        banned = tuple(term.text for term in excluded if term.has_signs)
        mismatch = any_of(worded) if worded else ""
        return self.changed(lambda selection: selection._replace(mismatch=mismatch, banned=banned))


def wanted_kinds(query: Query, parsed: Parsed, stores: Stores) -> set[str]:
    kinds = set(query.kinds or KINDS) & set(parsed.filters.get("kind", KINDS))
    if query.for_model:
        kinds &= stores.policy.readable_kinds
    return kinds


class Visibility:
    def __init__(self, stores: Stores, indexes: Indexes) -> None:
        self._stores = stores
        self._indexes = indexes
        self.scopes = Scopes(stores, lambda: indexes.history)
        self.live = Live(stores, indexes)
        # While `Search.checking_once` lasts: the sources of each scope that has been refreshed.
        self.checked: dict[Hashable, list[IndexSource]] | None = None

    def refresh(self, scope: Scope, *, for_model: bool = False, explores: bool = True) -> list[IndexSource]:
        """Rereads the saved messages, notes, records and instructions in scope where they have changed."""
        records = self._indexes.records
        key = (scope, for_model, explores, records)
        if self.checked and key in self.checked:
            return self.checked[key]
        sources = self.scopes.sources(scope, for_model=for_model, explores=explores)
        sources = [*sources, *_archives_of(sources, only_with_pins=not explores)]
        if explores and not for_model:
            from earmark.search.instruction_scopes import instruction_sources  # No hook needs it.

            sources += instruction_sources(self._stores, self.scopes, scope)
        everything = list(sources) if for_model else [self._stores.saved_store.index_source(), *sources]
        if scope == "all":
            records.keep_only(everything)
        records.refresh(everything)
        if self.checked is not None:
            self.checked[key] = sources
        return sources

    def of(self, query: Query, parsed: Parsed) -> Visible:
        """By the query's scope and kinds, and all its filters but those of `with_action_filters`."""
        if query.for_model and query.scope == "all":
            query = query._replace(scope=WIDEST_SCOPE)
        kinds = wanted_kinds(query, parsed, self._stores)
        sources = self.refresh(query.scope, for_model=query.for_model, explores=query.explores)
        selection = self._filtered(
            query, parsed, sources, with_directories=not kinds.isdisjoint(HISTORY_KINDS)
        )
        records, history = [], []
        if kept_kinds := kinds.intersection(KEPT_KINDS):
            own = selection
            if len(kept_kinds) < len(KEPT_KINDS):
                own = own.narrowed(facet("kind", kind) for kind in sorted(kept_kinds))
            if query.scope == "session":
                own = own.narrowed([SAVED, *map(source_facet, sources)])
            records.append(Subset(self._indexes.records, own))
        if kinds.issuperset(USES_OF_KIND):
            uses = ALL_USES
        else:
            uses = frozenset(use for kind in kinds for use in USES_OF_KIND.get(kind, ()))
        if uses:
            left_out = self.hidden_ids() | self._saved_ids(query, records if "saved" in kinds else None)
            history = self._of_history(selection.of_uses(uses), left_out)
        return Visible(query, records, history)

    def of_transcripts(self, query: Query, parsed: Parsed) -> Visible:
        """The same for the index of transcripts alone, in which a saved message is the message that it was."""
        kinds = wanted_kinds(query, parsed, self._stores)
        uses = [use for kind in kinds for use in USES_OF_KIND.get(kind, ())]
        selection = self._filtered(query, parsed, [], with_directories=True).of_uses(uses)
        return Visible(query, [], self._of_history(selection, self.hidden_ids())[:1] if uses else [])

    def without_repeated_plans(self, visible: Visible) -> Visible:
        """For a list. By its id, and within its own conversation, each copy is found."""
        if visible.query.scope == "session" or not visible.history:
            return visible
        indexed, *live = visible.history
        skip = indexed.skip | self._indexes.history.repeated_plans()
        return visible._replace(history=[indexed._replace(skip=skip), *live])

    def with_action_filters(self, visible: Visible, parsed: Parsed) -> Visible:
        if files := parsed.filters.get("file"):
            visible = visible.changed(lambda selection: selection.narrowed(self._file_facets(files)))
        if branches := parsed.filters.get("branch"):
            facets = [facet("branch", branch.casefold()) for branch in branches]
            visible = visible.changed(lambda selection: selection.narrowed(facets))
        if "is" in parsed.filters:
            visible = visible.changed(lambda selection: selection.of_uses(FAILURES))
        return visible

    def _filtered(
        self, query: Query, parsed: Parsed, sources: list[IndexSource], *, with_directories: bool
    ) -> Selection:
        selection = Selection(since=parsed.since, before=parsed.before)
        if query.scope == "session":
            session = self.current_session()
            selection = selection.narrowed([facet("session", session.session)] if session else [])
        if query.scope in ("cwd", "project") or query.for_model:
            directories = self.directories(query) if with_directories else []
            selection = selection.narrowed(_facets_of(directories, sources))
        if wanted := parsed.filters.get("dir"):
            directories = [path for path in self.scopes.all_directories() if self._is_named(path, wanted)]
            named = [source for source in sources if self._is_named(str(source.directory), wanted)]
            selection = selection.narrowed(_facets_of(directories, named))
        if query.role:
            selection = selection.narrowed([facet("role", query.role)])
        if query.file:
            selection = selection.narrowed(self._file_facets([query.file]))
        for name in ("role", "agent", "tag"):
            if values := parsed.filters.get(name):
                selection = selection.narrowed(facet(name, value) for value in values)
        return selection

    def directories(self, query: Query) -> list[str]:
        if query.scope == "cwd":
            return self.scopes.here()
        return self.scopes.in_project(own_only=query.for_model)

    def _is_named(self, directory: str, values: list[str]) -> bool:
        """A path means that folder and all below it; anything else is a part of a folder's path."""
        return any(
            is_within(directory, self._absolute(value))
            if value.startswith(("/", "~", "."))
            else value.lower().replace("\\", "/").rstrip("/") in directory.lower()
            for value in values
        )

    def _absolute(self, path: str) -> str:
        return normalise(str(self._stores.paths.expand(path) if path[0] == "~" else self._stores.cwd / path))

    def _file_facets(self, values: list[str]) -> list[str]:
        """A name or a stretch of a path is found anywhere in a path. A path from here or the top is one place."""
        facets: list[str] = []
        for value in values:
            path = value.replace("\\", "/")
            if path.startswith(("/", "~/", "./", "../")) or path in (".", ".."):
                facets += (path_facet(name, to_end=False) for name in self.names_of(path))
            else:
                facets.append(path_facet(path, from_start=False, to_end=False))
        return facets

    def names_of(self, path: str) -> list[str]:
        """As edits name a file: by its path in their project, or else by its whole path."""
        whole, project = self._absolute(path), self._stores.project
        checkout = str(project.checkout)
        for name, top in ((whole, checkout), (os.path.realpath(whole), os.path.realpath(checkout))):
            if is_within(name, top):
                return ["/".join(project.submodule.parts) + name.removeprefix(top), whole]
        return [whole]

    def current_session(self) -> Conversation | None:
        """The agent's, or outside an agent this directory's newest."""
        return self.live.conversation or self._indexes.history.latest_session(self.scopes.here())

    def hidden_ids(self) -> frozenset[str]:
        personal = self._stores.personal
        with contextlib.suppress(FileNotFoundError, PermissionError):
            return frozenset([*personal.hidden("message"), *personal.hidden("erased")])
        return frozenset()

    def _saved_ids(self, query: Query, shown: list[Subset] | None) -> frozenset[str]:
        """The messages that are listed as `saved`, or would be; a model knows nothing of saving."""
        if query.for_model:
            return frozenset()
        records, selection = self._indexes.records, shown[0].selection if shown else None

        def compute() -> frozenset[str]:
            saved = records.saved_messages()
            if selection is None or not saved:
                return frozenset(saved.values())
            return frozenset(
                saved[rowid] for rowid in records.all(selection.narrowed([SAVED])) if rowid in saved
            )

        return records.remembered(f"saved in {query.scope}", selection, compute)

    def _of_history(self, selection: Selection, left_out: frozenset[str]) -> list[Subset]:
        history, hidden = self._indexes.history, self._stores.personal.hidden
        skip = history.remembered("left out", left_out, lambda: frozenset(history.rowids_of(left_out)))
        subsets = [Subset(history, selection, skip)]
        conversation = self.live.conversation if self.live.items() else None
        if conversation and not is_among(conversation, hidden("conversation"), hidden("directory")):
            self.live.fill_index()
            live = self._indexes.live
            subsets.append(Subset(live, selection, frozenset(live.rowids_of(left_out))))
        return subsets


def _archives_of(sources: Iterable[IndexSource], *, only_with_pins: bool) -> list[IndexSource]:
    archives = [source.archive for source in sources if source.archive and source.archive.stamp()]
    return [archive for archive in archives if not only_with_pins or archive.has_pins()]


def _facets_of(directories: Iterable[str], sources: Iterable[IndexSource]) -> list[str]:
    return [*(facet("dir", directory) for directory in directories), *map(source_facet, sources)]
