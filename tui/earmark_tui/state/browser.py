"""The first screen: one search line, one scope and one role filter over six views."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from earmark.item import Item
from earmark.memory import Memory
from earmark.search.query import Query, Scope
from earmark.text import _, later
from earmark_tui.state.completion import Completion
from earmark_tui.state.dialogs import leave
from earmark_tui.state.field import Field
from earmark_tui.state.listing import Listing, Page
from earmark_tui.state.picker import Picker
from earmark_tui.state.reader import open_conversation
from earmark_tui.state.view_rows import KnownPlans, count_matches, read_nearest_rows
from earmark_tui.state.worker import Job
from earmark_tui.views import VIEWS, View

if TYPE_CHECKING:
    from earmark_tui.state.inbox_rows import InboxRows

T = TypeVar("T")
# Related rows and exact counts cost more than the first rows, so they wait until typing pauses.
_PAUSE_SECONDS = 0.12
# A key that comes so long after the rows is aimed at them, and was not typed ahead.
_SEEN_SECONDS = 1.0
SCOPE_NAMES: dict[Scope, str] = {
    "cwd": later("Current cwd"),
    "project": later("Project"),
    "all": later("All"),
    "session": later("Current session"),
}
# The nearest first.
_WIDER_SCOPES: dict[Scope, tuple[Scope, ...]] = {
    "session": ("cwd", "project", "all"),
    "cwd": ("project", "all"),
    "project": ("all",),
    "all": (),
}
ROLE_NAMES = {None: later("All messages"), "user": later("User only"), "assistant": later("Assistant only")}
_COMPLETION_STEPS = {
    "down": 1,
    "ctrl+n": 1,
    "ctrl+j": 1,
    "up": -1,
    "ctrl+p": -1,
    "ctrl+k": -1,
    "shift+tab": -1,
}
_COMPLETING = ("tab", "enter", "right")
COMPLETION_KEYS = (*_COMPLETION_STEPS, *_COMPLETING, "escape")


class Browser(Listing):
    uses_marks = True
    field: Field
    views: Mapping[str, View] = VIEWS

    def __init__(self, picker: Picker) -> None:
        super().__init__(picker, field=Field(picker.request.query))
        self.completion = Completion(self.field)
        self.view = picker.request.view if picker.request.view in self.views else next(iter(self.views))
        self.hints = ("later-query", *self.views[self.view].hints)
        self.scope: Scope = picker.request.scope or "cwd"
        # Until it is, a scope without results gives way to a wider one.
        self._is_scope_chosen = picker.request.scope is not None
        self.role: str | None = None
        # Of the last query that was counted; they stay up until the next ones are known.
        self.counts: dict[Scope, int] = {}
        # None until it has been worked out.
        self.project_is_wider: bool | None = None
        self.keeps_queries = True
        self._counted: Query | None = None
        self._plans: KnownPlans = {}
        self._inbox: InboxRows | None = None
        self._recalled: str | None = None
        self._shown_at = 0.0
        self._are_rows_seen = False
        self._is_untouched = not picker.request.query

    @property
    def role_in_force(self) -> str | None:
        return self.role if self.views[self.view].has_roles else None

    @property
    def scope_in_force(self) -> Scope:
        return self.content.wider_scope or self.scope

    @property
    def query(self) -> Query:
        text = self.completion.searchable_text()
        return Query(text, self.scope_in_force, self.views[self.view].kinds, self.role_in_force, self.limit)

    @property
    def _query_to_count(self) -> Query:
        """The counts are the same whichever scope is shown, and however many rows."""
        return self.query._replace(scope="all", limit=0)

    @property
    def scopes(self) -> list[Scope]:
        return [
            scope
            for scope in SCOPE_NAMES
            if scope != "project" or self.project_is_wider or scope == self.scope
        ]

    @property
    def total(self) -> int | None:
        return super().total or self._count(self.scope_in_force)

    @property
    def shows_kinds(self) -> bool:
        return self.view != "tasks"

    @property
    def awaits_index(self) -> bool:
        return self._may_find_nearer and not self._are_rows_seen

    @property
    def _may_find_nearer(self) -> bool:
        return self.content.is_partial and bool(self.content.wider_scope or not self.content.exact)

    @property
    def can_recall(self) -> bool:
        """Whether Up means an earlier query, having nowhere to go in the list."""
        return self.index == 0 and self.field.text in ("", self._recalled)

    @property
    def is_recalling(self) -> bool:
        return self.can_recall and bool(self.field.text)

    def field_label(self) -> str:
        return _("Search:")

    def may_close(self) -> bool:
        leave(self.picker)
        return False

    def reload(self, *, quietly: bool = False) -> None:
        if quietly or not self._is_retyped:
            self._plans = {}
        super().reload(quietly=quietly)

    def fetch(self) -> Callable[[], Page]:
        """Keys wait for these rows, so meaning is first asked for after them, with the related ones."""
        return self._fetch(by_meaning=self.content.by_meaning and not self._is_retyped)

    def _fetch(self, *, by_meaning: bool) -> Callable[[], Page]:
        memory, view, query = self.picker.memory, self.views[self.view], self.query._replace(scope=self.scope)
        # While there are exact rows to show, a key does not wait for the related ones.
        query = query._replace(related=not (self._is_retyped and self.content.exact), by_meaning=by_meaning)
        wider, plans = self._scopes_to_fall_back_on(), self._plans
        lists_history = not view.kinds or "message" in view.kinds or "command" in view.kinds
        is_partial = self.picker.is_indexing and lists_history
        return lambda: read_nearest_rows(memory, view, query, wider, plans)._replace(is_partial=is_partial)

    def _scopes_to_fall_back_on(self) -> list[Scope]:
        if self._is_scope_chosen:
            return []
        if self._is_retyped or self.content.is_partial or not self.has_loaded:
            return [
                scope
                for scope in _WIDER_SCOPES[self.scope]
                if scope != "project" or self.project_is_wider is not False
            ]
        # Deleting the last row must not put another project's under the cursor.
        return [self.content.wider_scope] if self.content.wider_scope else []

    def remark(self) -> str:
        wider = self.content.wider_scope
        if wider is None:
            return ""
        return _(
            "Nothing in {scope}: showing {wider}",
            scope=_(SCOPE_NAMES[self.scope]),
            wider=_(SCOPE_NAMES[wider]),
        )

    def before_key(self) -> None:
        is_settled = bool(self.rows) and not self._is_retyped
        self._are_rows_seen = is_settled and time.monotonic() - self._shown_at >= _SEEN_SECONDS

    def show(self, content: Page) -> None:
        if self._is_retyped or not self.rows:
            self._shown_at, self._are_rows_seen = time.monotonic(), False
        # A running agent changes the index all the time, and seldom the inbox.
        inbox_delay = _PAUSE_SECONDS if self.is_loading or self._inbox is None else 10 * _PAUSE_SECONDS
        if self._lists_inbox and not content.problem:
            if self._inbox:
                content = self._inbox.above(content)
            if not self.picker.is_indexing:
                read = partial(_read_inbox, self.picker.memory)
                self.picker.read("inbox", read, self._show_inbox, lambda error: None, inbox_delay)
        super().show(content)
        if self._is_untouched and self._wanted is None:
            self.index = self._last_answer()
        if content.lacks_related:
            self.read_related(self._fetch(by_meaning=True), _PAUSE_SECONDS)
        if content.problem:
            self.counts = {}
        else:
            query = self._query_to_count
            count = partial(_counts, self.picker.memory, self.views[self.view], query)
            delay = _PAUSE_SECONDS if self.counts else 0.01
            self.picker.read("counts", count, partial(self._show_counts, query), lambda error: None, delay)

    def drop_from_inbox(self, row: Item) -> None:
        """At once, so that no key decides on it again before the inbox has been read anew."""
        if self._inbox:
            self._inbox = self._inbox.without(row)

    @property
    def _lists_inbox(self) -> bool:
        return self.view == "memory" and self.scope != "session" and not self.field.text.strip()

    def _show_inbox(self, inbox: "InboxRows") -> None:
        self._inbox = inbox
        if self._lists_inbox and not (self.is_loading or self.content.problem):
            super().show(inbox.above(self.content))

    def typed(self) -> None:
        self._is_untouched, self.completion.index = False, 0
        if self.completion.is_unknown and (name := self.completion.filter):
            # Another project's files would come between this one's.
            scope: Scope = "project" if name == "file" and self.scope_in_force != "all" else "all"
            values = partial(self.picker.memory.search.filter_values, name, scope)
            self.picker.read("values", values, partial(self._offer, name), lambda error: None)
        super().typed()

    def overrides(self) -> Mapping[str, Callable[[], object]]:
        completion = self.completion
        if completion.rest_of_name:
            return {"right": partial(self.paste, completion.rest_of_name)}
        if not completion.values:
            return {}
        return {
            **{key: partial(completion.move, step) for key, step in _COMPLETION_STEPS.items()},
            **dict.fromkeys(_COMPLETING, partial(completion.accept, completion.index)),
            "escape": self._dismiss_completion,
        }

    def accept(self) -> None:
        self.note_query()
        if self.current and self.current.kind == "conversation":
            open_conversation(self.picker, self.current, self.marks_of(self.current))
        else:
            super().accept()

    def set_view(self, view: str) -> None:
        self.view, self.counts = view, {}
        self.hints = ("later-query", *self.views[view].hints)
        self.refilter()

    def set_scope(self, scope: Scope) -> None:
        self.scope, self._is_scope_chosen = scope, True
        self.refilter()

    def turn_view(self, step: int) -> None:
        self.set_view(_turned(list(self.views), self.view, step))

    def turn_scope(self, step: int) -> None:
        def turn(project_is_wider: bool) -> None:
            self.project_is_wider = project_is_wider
            self.set_scope(_turned(self.scopes, self.scope, step))

        if self.project_is_wider is None:
            self.picker.work(partial(_project_is_wider, self.picker.memory), turn)
        else:
            turn(self.project_is_wider)

    def turn_role(self, step: int) -> None:
        self.role = _turned(list(ROLE_NAMES), self.role, step)
        self.refilter()

    def recall(self, step: int) -> None:
        """Shows an earlier query, or a later one if `step` is negative. After the latest comes an empty line."""

        def show(past: list[str]) -> None:
            queries = ["", *past]
            place = queries.index(self.field.text) + step if self.field.text in queries else 1
            if 0 <= place < len(queries):
                self._recalled, self._wanted = queries[place], None
                self.field.set(queries[place])

        self.picker.work(self.picker.memory.past_queries, show)

    def note_query(self) -> None:
        if self.keeps_queries and self.field.text.strip():
            self.picker.worker.submit(Job(partial(self.picker.memory.note_query, self.field.text)))

    def empty_text(self) -> str:
        key = self.picker.key
        scope = _(SCOPE_NAMES[self.scope_in_force])
        if self._may_find_nearer:
            return _("Reading your conversations…")
        if self.query.text.strip():
            lines = [_("No matches in {scope}.", scope=scope)]
        elif self._count("all"):
            lines = [_("Nothing in {scope} yet.", scope=scope)]
        else:
            lines = [_("Nothing here yet.")]
        if self.role_in_force:
            role = _(ROLE_NAMES[self.role])
            lines.append(_("The filter is {filter}; {key} changes it.", filter=role, key=key("next-role")))
        if nearest := next(filter(self._count, _WIDER_SCOPES[self.scope]), None):
            name, count = _(SCOPE_NAMES[nearest]), f"{self._count(nearest):,}"
            lines.append(
                _(
                    "{scope} has {count}; {key} changes the scope.",
                    scope=name,
                    count=count,
                    key=key("next-scope"),
                )
            )
        elif self.query.text.strip():
            lines.append(_("Try fewer words, or another view."))
        if not (self.query.text.strip() or self.role_in_force):
            # Someone who has conversations elsewhere needs only the first line.
            advice = _(
                self.views[self.view].advice, save=key("save"), remember=key("remember"), add=key("add")
            )
            lines.append(advice.partition("\n")[0] if nearest else advice)
        return "\n".join(lines)

    def _dismiss_completion(self) -> None:
        self.completion.dismiss()
        self.typed()

    def _count(self, scope: Scope) -> int | None:
        """None while the counts on show are still those of an earlier query."""
        return self.counts.get(scope) if self._counted == self._query_to_count else None

    def _last_answer(self) -> int:
        """Inside an agent, it is what one most often comes to save."""
        live = self.picker.memory.session
        for index, row in enumerate(self.rows):
            item = row.item
            if live and item.session == live.id and item.role == "assistant" and not item.abandoned:
                return index
        return 0

    def _show_counts(self, query: Query, found: tuple[dict[Scope, int], bool]) -> None:
        if query == self._query_to_count:
            self._counted = query
            self.counts, self.project_is_wider = found

    def _offer(self, name: str, values: Sequence[str]) -> None:
        self.completion.known[name] = (
            [self.picker.folder(value) for value in values] if name == "dir" else values
        )
        if self.completion.values:
            super().typed()


def browser_of(picker: Picker) -> Browser:
    """For actions on items, whose screens all stand on it."""
    browser = picker.screens[0]
    assert isinstance(browser, Browser)
    return browser


def _read_inbox(memory: Memory) -> "InboxRows":
    from earmark_tui.state.inbox_rows import read_inbox  # The first frame does without it.

    return read_inbox(memory)


def _turned(choices: Sequence[T], current: T, step: int) -> T:
    return choices[(choices.index(current) + step) % len(choices)]


def _counts(memory: Memory, view: View, query: Query) -> tuple[dict[Scope, int], bool]:
    counts = {scope: count_matches(memory, view, query._replace(scope=scope)) for scope in SCOPE_NAMES}
    return counts, _project_is_wider(memory)


def _project_is_wider(memory: Memory) -> bool:
    return memory.search.count(Query(scope="project")) > memory.search.count(Query(scope="cwd"))
