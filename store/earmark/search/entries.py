"""What the index is to hold of a transcript's messages and actions: redacted, and without what was purged."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from earmark import policy
from earmark.history.model import Action, Conversation, Message, Reading
from earmark.item import Item, without_our_text
from earmark.search.erased_text import digests_of
from earmark.search.hidden import Hidden
from earmark.search.history import message_item
from earmark.search.order import Use
from earmark.search.scopes import local_path
from earmark.system.paths import is_within
from earmark.system.project import Project, find_project
from earmark.text.clean import encodable

# Where agents and people put worktrees inside a checkout. Once one is removed, nothing else tells that it was one.
_WORKTREE = re.compile(r"(?:\.\w+/|\.)worktrees/[^/]+/")


class Entry(NamedTuple):
    item: Item
    use: Use
    source: Message | Action
    # The role, time and text from which a message's id is derived, unless those are the item's own.
    original: tuple[str, int, str] | None = None


class Entries:
    def __init__(self, hidden: Hidden) -> None:
        self._hidden = hidden
        self._redacted = cache(policy.redacted)
        self.project_of = cache(_project_of)
        # Of the purged texts that were met on the way.
        self.digests: set[str] = set()

    def of(self, conversation: Conversation, reading: Reading) -> Iterator[Entry]:
        for message in reading.messages:
            if entry := self._of_message(conversation.agent, message):
                yield entry
        for action in reading.actions:
            item = self._action_item(conversation, action)
            if item.id not in self._hidden.messages:
                yield Entry(self._hidden.without_erased(item), _use_of_action(action), action)

    def _of_message(self, agent: str, message: Message) -> Entry | None:
        item, hidden = message_item(agent, message), self._hidden
        if item is None:
            return None
        if item.id in hidden.messages:
            self._note_erased(item.text)
            return None
        said = message.released or (message.role, message.time, message.text)
        released_text = encodable(without_our_text(said[2])) if message.released else item.text
        for passage in hidden.released_passages(item.id, released_text):
            self._note_erased(passage)
        shown = hidden.without_erased(item, released_text)
        is_changed = shown is item and said != (item.role, item.time, item.text)
        return Entry(
            shown, Use.ASIDE if "part" in item.details else Use.SAID, message, said if is_changed else None
        )

    def _note_erased(self, text: str) -> None:
        self.digests |= (digests := digests_of(text))
        self._hidden.erased_text.add(digests)

    def _action_item(self, conversation: Conversation, action: Action) -> Item:
        details: dict[str, Any] = {}
        if action.kind == "edit":
            text = self._in_project(action.subject, conversation.cwd, action.cwd).replace("\n", " ")
        else:
            text = self._redacted(action.subject)
        if action.excerpt:
            if action.kind == "command":
                details["error_at"] = len(text) + 1
            text = f"{text}\n{self._redacted(action.excerpt)}"
        if action.by_subagent:
            details["part"] = "subagent"
        if action.only_looks:
            details["only_looks"] = True
        return Item(
            id=action.id(conversation.agent),
            kind=action.kind,
            text=encodable(text),
            time=action.time,
            agent=conversation.agent,
            status=action.status,
            details=details,
        )

    def _in_project(self, file: str, began_in: str | None, cwd: str | None) -> str:
        """The path from the top of its checkout, which is the same in every worktree; outside one, as it is."""
        path = local_path(file)
        directories = [local_path(directory) for directory in (began_in, cwd) if directory]
        own = self.project_of(os.path.dirname(path))
        if own.git_dir and any(self.project_of(directory).root == own.root for directory in directories):
            directories.insert(0, str(own.checkout))
        for top in directories:
            if path != top and is_within(path, top):
                relative = path[len(top) :].lstrip("/")
                worktree = _WORKTREE.match(relative)
                return relative[worktree.end() :] if worktree else relative
        return path


def _project_of(directory: str) -> Project:
    return find_project(Path(directory))


def _use_of_action(action: Action) -> Use:
    if action.kind == "edit":
        return Use.EDIT
    if action.only_looks or action.by_subagent:
        return Use.MINOR_FAILURE if action.status == "failed" else Use.MINOR_COMMAND
    return Use.FAILURE if action.status == "failed" else Use.COMMAND
