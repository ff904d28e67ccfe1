"""What the index is to hold of a transcript's messages and actions: redacted, and without what was purged."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from earmark import policy
from earmark.history.model import Action, Conversation, Reading
from earmark.history.records import is_drawn_out
from earmark.item import DIGEST_MARK, Item, derived_id, without_our_text
from earmark.search.erased_text import digests_of
from earmark.search.hidden import Hidden
from earmark.search.history import message_item
from earmark.search.index import Words
from earmark.search.order import Use
from earmark.search.scopes import local_path, worktree_beside
from earmark.system.paths import is_within
from earmark.system.project import Project, find_project, real_folder
from earmark.text.clean import encodable

# Where agents and people put worktrees inside a checkout. Once one is removed, nothing else tells that it was one.
INNER_WORKTREE = re.compile(r"(?:\.\w+/|\.)worktrees/[^/]+/")


class Entry(NamedTuple):
    item: Item
    use: Use
    # Where it stands in its transcript, as in a `Message` or an `Action`.
    name: str
    cwd: str | None
    branch: str | None
    abandoned: bool
    # The role, time and text from which a message's id is derived, unless those are the item's own.
    original: tuple[str, int, str] | None = None
    words: Words | None = None
    # Of a plan: a digest of it as it was said, and whether it was carried into a new conversation as its prompt.
    plan: tuple[str, bool] | None = None


class Purges:
    """Applied under the index's lock, so that no purge can fall between this and the writing."""

    def __init__(self, hidden: Hidden) -> None:
        self._hidden = hidden
        # Of the purged texts that were met on the way.
        self.digests: set[str] = set()

    def left_of(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        hidden, entries = self._hidden, list(entries)
        withheld = hidden.withheld_feedback(
            (entry.item.id, entry.name) for entry in entries if entry.original
        )
        for entry in entries:
            item, released_text = entry.item, None
            if item.id in hidden.messages:
                if item.kind == "message":
                    self.note_erased(item.text)
                continue
            if entry.name in withheld:
                continue
            if item.kind == "message":
                released_text = (
                    encodable(without_our_text(entry.original[2])) if entry.original else item.text
                )
                for passage in hidden.released_passages(item.id, released_text):
                    self.note_erased(passage)
            shown = hidden.without_erased(item, released_text)
            if item.kind == "message":
                shown = self.blanked(shown, entry.name)
            yield entry if shown is item else entry._replace(item=shown, original=None, words=None)

    def blanked(self, item: Item, entry: str) -> Item:
        """Without the purged text that is known by its digests."""
        if item.kind != "message":
            return self._hidden.without_erased(item)
        text = self._hidden.erased_text.blanked(item.text) if is_drawn_out(entry) else item.text
        return item if text == item.text else item._replace(text=text)

    def note_erased(self, text: str) -> None:
        self.digests |= (digests := digests_of(text))
        self._hidden.erased_text.add(digests)


class Entries:
    """They depend on no store, so any process can make them."""

    def __init__(self) -> None:
        self._redacted = cache(policy.redacted)
        self.project_of = cache(_project_of)

    def of(self, conversation: Conversation, reading: Reading) -> Iterator[Entry]:
        for message in reading.messages:
            if item := message_item(conversation.agent, message):
                said = message.released or (message.role, message.time, message.text)
                # A digest repeats other messages, whose purge would not find it here.
                is_needless = said == (item.role, item.time, item.text) or DIGEST_MARK in said[2]
                original = None if is_needless else said
                use = Use.ASIDE if "part" in item.details else Use.SAID
                plan = None
                if message.is_plan:
                    plan = derived_id(message.text, message.cwd), message.is_carried_plan
                yield Entry(
                    item,
                    use,
                    message.entry,
                    message.cwd,
                    message.branch,
                    message.abandoned,
                    original,
                    plan=plan,
                )
        for action in reading.actions:
            item, use = self._action_item(conversation, action), _use_of_action(action)
            yield Entry(item, use, action.entry, action.cwd, action.branch, action.abandoned)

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
        if action.is_cut:
            details["is_cut"] = True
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
        """The path from the top of its project, which is the same in every worktree; outside one, as it is."""
        path = local_path(file)
        directories = [local_path(directory) for directory in (began_in, cwd) if directory]
        if beside := worktree_beside(path):
            main, top = beside
            if any(main in self._roots(each) for each in directories):
                return os.path.relpath(path, top)
        own = self.project_of(os.path.dirname(path))
        if any(own.root in self._roots(directory) for directory in directories):
            directories.insert(0, str(own.checkout))
            if not is_within(path, directories[0]):
                path = os.path.join(real_folder(os.path.dirname(path)), os.path.basename(path))
            if own.submodule.parts and is_within(path, directories[0]):
                return str(own.place_of(Path(path)))
        for top in directories:
            if path != top and is_within(path, top):
                relative = path[len(top) :].lstrip("/")
                worktree = INNER_WORKTREE.match(relative)
                return relative[worktree.end() :] if worktree else relative
        return path

    def _roots(self, directory: str) -> list[Path]:
        """Of its project, which a removed worktree tells only by its name."""
        root, beside = self.project_of(directory).root, worktree_beside(directory)
        return [root, beside[0]] if beside else [root]


def _project_of(directory: str) -> Project:
    return find_project(Path(directory))


def _use_of_action(action: Action) -> Use:
    if action.kind == "edit":
        return Use.EDIT
    if action.only_looks or action.by_subagent:
        return Use.MINOR_FAILURE if action.status == "failed" else Use.MINOR_COMMAND
    return Use.FAILURE if action.status == "failed" else Use.COMMAND
