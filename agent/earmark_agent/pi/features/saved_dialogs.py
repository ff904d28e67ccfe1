"""Saved messages without the picker: the dialogs of RPC mode, and the texts of `/earmark`."""

import textwrap
from collections.abc import Sequence

from earmark import clock
from earmark.errors import Cancelled, EarmarkError, NotFound, explain
from earmark.item import Item
from earmark.memory import Memory
from earmark.operations.quoting import quote
from earmark.search.query import Query, Scope
from earmark.stores.saved.lines import MAX_TEXT_BYTES, text_bytes
from earmark.stores.saved.store import AlreadySaved
from earmark.system.paths import normalise
from earmark.text.clean import one_line, preview, printable
from earmark_agent.pi.host import Host

_SCOPES: dict[Scope, str] = {"cwd": "Current cwd", "all": "All", "session": "Current session"}
_PAGE_LINES = 8
_PAGE_COLUMNS = 120
_BACK = "Back"


def status_text(memory: Memory) -> str:
    contents, limits = memory.saved.load(), memory.saved.limits
    lines = [
        f"Path: {memory.saved.path}",
        f"Saved: {len(contents.lines):,} of {limits.messages:,} messages",
        f"Size: {contents.size:,} of {limits.size:,} bytes",
        f"State: read-only. {contents.problem}" if contents.problem else "State: ready",
        contents.warning,
    ]
    return "\n".join(filter(None, lines))


def help_text(host: Host) -> str:
    commands = [f"/{command.name}: {command.description}" for command in host.commands.free]
    commands += [f"/earmark {name}: another extension has /{name}" for name in host.commands.displaced]
    return "\n".join(
        [
            "Save a message of this conversation, and quote it into a draft in any other.",
            "A quote is never submitted for you, and the model sees a saved message in no other way.",
            "Deleting is not secure erasure.",
            "",
            *commands,
        ]
    )


def save_last_answer(host: Host) -> str:
    answers = [message for message in host.memory.search.live_messages() if message.role == "assistant"]
    if not answers:
        raise NotFound("This conversation has no answer to save yet.")
    return _save(host.memory, answers[-1])


def _save(memory: Memory, message: Item) -> str:
    try:
        saved = memory.saving.save(message)
    except AlreadySaved as error:
        return str(error)
    return "\n".join(filter(None, [f"Saved: {preview(saved.text, 72)}", memory.saved.load().warning]))


class Dialogs:
    """One run of /recall. Each dialog rereads the file; each step says whether the whole run is over."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._memory = host.memory
        self._last_scope: Scope = "cwd"

    def run(self, query: str) -> None:
        if query:
            self._search(query)
            return
        while not self._main():
            pass

    def _main(self) -> bool:
        contents = self._memory.saved.load()
        title = f"earmark · {len(contents.lines):,} saved\n{contents.problem or ''}".strip()
        actions = {
            "Save a message": self._save,
            "Recall a saved message": self._recall,
            "Search all memory": lambda: self._search(self._host.input("Search", "words")),
            "Status": lambda: self._pages("Status", status_text(self._memory)),
            "Help": lambda: self._pages("Help", help_text(self._host)),
            "Close": lambda: True,
        }
        if contents.problem:
            del actions["Save a message"]
            if not contents.lines:
                del actions["Recall a saved message"]
        try:
            return self._host.menu(title, actions) is not False
        except Cancelled:
            raise
        except (EarmarkError, OSError) as error:
            self._host.notify(explain(error), "error")
            return False

    def _save(self) -> bool:
        messages = [
            m for m in reversed(self._memory.search.live_messages()) if text_bytes(m.text) <= MAX_TEXT_BYTES
        ]
        saved = {item.message_id for item in self._memory.saved.load().items}
        rows = [_row(message, 80) + " (already saved)" * (message.id in saved) for message in messages]
        title = "Save a message" if rows else "This conversation has no message to save yet."
        if message := self._choose(title, messages, rows):
            self._host.notify(_save(self._memory, message))
        return False

    def _recall(self) -> bool:
        scopes = sorted(_SCOPES, key=lambda scope: scope != self._last_scope)
        labels = [f"{_SCOPES[scope]} ({len(self._saved_in(scope)):,})" for scope in scopes]
        chosen = self._host.select("Scope", [*labels, _BACK])
        if chosen is None or chosen == len(scopes):
            return False
        self._last_scope = scopes[chosen]
        while True:
            items = self._saved_in(self._last_scope)
            title = f"{'Saved messages' if items else 'No saved messages'} · {_SCOPES[self._last_scope]}"
            item = self._choose(title, items, [_row(item, 72) for item in items])
            if item is None:
                return False
            if (is_over := self._open(item, "Back to saved messages")) is not None:
                return is_over

    def _saved_in(self, scope: Scope) -> list[Item]:
        """In reverse file order, and straight from the file, so that no state of the index matters."""
        items = self._memory.saved.load().items[::-1]
        if scope == "cwd":
            here = normalise(str(self._memory.cwd))
            return [item for item in items if normalise(item.cwd or "") == here]
        session = self._memory.session
        return [item for item in items if scope == "all" or (session and item.session == session.id)]

    def _search(self, words: str | None) -> bool:
        if not words:
            return False
        scope: Scope
        for scope in ("project", "all"):
            if items := self._memory.search.find(Query(words, scope)).items:
                break
        title = f"{'Matches' if items else 'No match'} for {preview(words, 60)}"
        while item := self._choose(title, items, [_row(item, 72) for item in items]):
            if (is_over := self._open(item, "Back to the matches")) is not None:
                return is_over
        return False

    def _open(self, item: Item, back: str) -> bool | None:
        """None leads back to the list."""
        options = ["Preview", "Quote into draft", *["Delete…"] * (item.kind == "saved"), back]
        while self._is_there(item):
            chosen = self._host.select(f"{_provenance(item)}\n{preview(item.text, 200)}", options)
            action = back if chosen is None else options[chosen]
            if action == back or not self._is_there(item):
                break
            if action == "Quote into draft":
                self._host.paste(quote([item]))
                return True
            if action == "Preview":
                self._pages("Preview", item.text)
            elif self._delete(item):
                return False
        return None

    def _is_there(self, item: Item) -> bool:
        if item.kind != "saved" or any(item.id == other.id for other in self._memory.saved.load().items):
            return True
        self._host.notify("That saved message is gone; it was deleted elsewhere.", "warning")
        return False

    def _delete(self, item: Item) -> bool:
        warning = f"This is not secure erasure: `earmark restore {item.short_id}` brings it back."
        if not self._host.confirm(
            "Delete this saved message?", f"{_provenance(item)}\n\n{item.text}\n\n{warning}"
        ):
            return False
        self._memory.removal.forget(item)
        self._host.notify("Deleted the saved message.")
        return True

    def _choose(self, title: str, items: Sequence[Item], rows: Sequence[str]) -> Item | None:
        chosen = self._host.select(title, [*(f"{n}. {row}" for n, row in enumerate(rows, 1)), _BACK])
        return None if chosen is None or chosen == len(items) else items[chosen]

    def _pages(self, title: str, text: str) -> bool:
        lines = [
            part
            for line in printable(text).split("\n")
            for part in textwrap.wrap(line, _PAGE_COLUMNS) or [""]
        ]
        pages = [lines[start : start + _PAGE_LINES] for start in range(0, len(lines), _PAGE_LINES)]
        page = 0
        while True:
            steps = {"Next page": 1} if page < len(pages) - 1 else {}
            steps |= {"Previous page": -1} if page else {}
            heading = f"{title} · page {page + 1} of {len(pages)}" if len(pages) > 1 else title
            chosen = self._host.select("\n".join([heading, *pages[page]]), [*steps, _BACK])
            if chosen is None or chosen == len(steps):
                return False
            page += list(steps.values())[chosen]


def _row(item: Item, length: int) -> str:
    return " · ".join([item.role or item.kind, _time(item), preview(item.text, length)])


def _time(item: Item) -> str:
    return "undated" if item.time is None else clock.to_iso(item.time)


def _provenance(item: Item) -> str:
    saved = [f"saved {item.details['saved_at']}"] if item.kind == "saved" else []
    session = [item.session_name or "unnamed"] if item.role else []
    return one_line(" · ".join([item.role or item.kind, _time(item), *saved, *session, item.cwd or ""]))
