"""The menu of /recall where there is no picker: saving a message, and finding one to quote or delete."""

import textwrap
from collections.abc import Callable
from functools import partial

from earmark.item import Item
from earmark.kinds import SAVED
from earmark.memory import Memory
from earmark.present import actions, describe, status
from earmark.present.menus.model import (
    Back,
    Choice,
    Confirm,
    Content,
    Menu,
    Notice,
    Paste,
    Prompt,
    Step,
    one_of,
)
from earmark.search.query import Query, Scope
from earmark.stores.saved.lines import MAX_TEXT_BYTES, text_bytes
from earmark.system.paths import normalise
from earmark.text.clean import preview, printable

_SCOPES: dict[Scope, str] = {"cwd": "Current cwd", "all": "All", "session": "Current session"}
_PAGE_LINES = 8
_PAGE_COLUMNS = 120
_BACK = Choice("Back", Back)
_GONE = Notice("That saved message is gone; it was deleted elsewhere.", is_warning=True)


class SavedMenu:
    """Each menu reads the file anew."""

    def __init__(self, memory: Memory, help_text: str) -> None:
        self._memory = memory
        self._help_text = help_text
        self._last_scope: Scope = "cwd"

    def main(self) -> Menu:
        return Menu(self._read_main)

    def matches(self, words: str) -> Menu:
        search = self._memory.search
        items = search.find(Query(words, "project")).items or search.find(Query(words, "all")).items
        title = f"{'Matches' if items else 'No match'} for {preview(words, 60)}"
        return Menu(lambda: self._list(title, items, "Back to the matches"))

    def _read_main(self) -> Content:
        contents = self._memory.backend.saved.load()
        choices = []
        if not contents.problem:
            choices.append(Choice("Save a message", self._offer_messages))
        if contents.lines or not contents.problem:
            choices.append(Choice("Recall a saved message", self._offer_scopes))
        choices += [
            Choice("Search all memory", lambda: Prompt("Search", self.matches, placeholder="words")),
            Choice("Status", lambda: _paged("Status", status.saved_text(self._memory))),
            Choice("Help", lambda: _paged("Help", self._help_text)),
            Choice("Close", Back),
        ]
        remarks = [contents.problem] if contents.problem else []
        return Content(f"earmark · {len(contents.lines):,} saved", choices, remarks=remarks)

    def _offer_messages(self) -> Menu:
        saved = {item.message_id for item in self._memory.backend.saved.load().items}
        newest_first = reversed(self._memory.search.transcripts.live_messages())
        messages = [message for message in newest_first if text_bytes(message.text) <= MAX_TEXT_BYTES]
        choices = []
        for number, message in enumerate(messages, 1):
            label = f"{number}. {describe.row(message, 80)}"
            if message.id in saved:
                label += " (already saved)"
            choices.append(Choice(label, partial(self._save, message)))
        title = "Save a message" if choices else "This conversation has no message to save yet."
        return one_of(title, [*choices, _BACK])

    def _save(self, message: Item) -> Notice:
        return Notice(actions.save_message(self._memory, message))

    def _offer_scopes(self) -> Menu:
        choices = [
            Choice(f"{_SCOPES[scope]} ({len(self._saved_in(scope)):,})", partial(self._offer_saved, scope))
            for scope in sorted(_SCOPES, key=lambda scope: scope != self._last_scope)
        ]
        return one_of("Scope", [*choices, _BACK])

    def _offer_saved(self, scope: Scope) -> Menu:
        def read() -> Content:
            items = self._saved_in(scope)
            title = f"{'Saved messages' if items else 'No saved messages'} · {_SCOPES[scope]}"
            return self._list(title, items, "Back to saved messages")

        self._last_scope = scope
        return Menu(read)

    def _saved_in(self, scope: Scope) -> list[Item]:
        """In reverse file order, and straight from the file, so that no state of the index matters."""
        items = self._memory.backend.saved.load().items[::-1]
        if scope == "cwd":
            here = normalise(str(self._memory.cwd))
            return [item for item in items if normalise(item.cwd or "") == here]
        if scope == "session":
            session = self._memory.session
            return [item for item in items if session and item.session == session.id]
        return items

    def _list(self, title: str, items: list[Item], back: str) -> Content:
        choices = [
            Choice(f"{number}. {describe.row(item, 72)}", partial(self._open, item, back))
            for number, item in enumerate(items, 1)
        ]
        return Content(title, [*choices, _BACK])

    def _open(self, item: Item, back: str) -> Step:
        def if_still_there(label: str, run: Callable[[], Step]) -> Choice:
            return Choice(label, lambda: Back(_GONE) if self._is_gone(item) else run())

        if self._is_gone(item):
            return _GONE
        choices = [
            if_still_there("Preview", lambda: _paged("Preview", item.text)),
            if_still_there("Quote into draft", lambda: Paste(self._memory.quoting.quote([item]))),
        ]
        if item.store == SAVED:
            choices.append(if_still_there("Delete…", partial(self._ask_to_delete, item)))
        choices.append(Choice(back, Back))
        return Menu(lambda: Content(describe.provenance(item), choices, remarks=[preview(item.text, 200)]))

    def _is_gone(self, item: Item) -> bool:
        return item.store == SAVED and all(
            item.id != other.id for other in self._memory.backend.saved.load().items
        )

    def _ask_to_delete(self, item: Item) -> Confirm:
        def delete() -> Back:
            self._memory.removal.forget(item)
            return Back(Notice("Deleted the saved message."), levels=2)

        warning = f"This is not secure erasure: `earmark restore {item.short_id}` brings it back."
        return Confirm("Delete this saved message?", delete, warning, items=[item])


def _paged(title: str, text: str) -> Menu:
    lines = []
    for line in printable(text).split("\n"):
        lines += textwrap.wrap(line, _PAGE_COLUMNS) or [""]
    pages = [lines[start : start + _PAGE_LINES] for start in range(0, len(lines), _PAGE_LINES)]
    page = 0

    def turn(step: int) -> None:
        nonlocal page
        page += step

    def read() -> Content:
        choices = []
        if page < len(pages) - 1:
            choices.append(Choice("Next page", partial(turn, 1)))
        if page > 0:
            choices.append(Choice("Previous page", partial(turn, -1)))
        heading = f"{title} · page {page + 1} of {len(pages)}" if len(pages) > 1 else title
        return Content(heading, [*choices, _BACK], remarks=pages[page])

    return Menu(read)
