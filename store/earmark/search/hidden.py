"""What the person keeps out of the index of transcripts."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from earmark.history.model import RESPONSE_SUFFIX, Conversation
from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.search.history import conversation_key
from earmark.search.scopes import local_path
from earmark.stores.base import ERASED
from earmark.stores.personal import Personal
from earmark.system.paths import is_within
from earmark.system.project import real_folder

if TYPE_CHECKING:
    from earmark.search.erased_text import ErasedText

_Spans = dict[str, list[tuple[int, int]]]


class Hidden:
    def __init__(self, personal: Personal) -> None:
        self._personal = personal
        # The ids of purged messages and actions.
        self.messages = personal.hidden("erased")
        self.conversations = personal.hidden("conversation")
        self.directories = personal.hidden("directory")
        self._released_spans = _spans(personal.hidden("erased-passage"))
        self._spans = _spans(personal.hidden("erased-span"))

    def covers(self, conversation: Conversation) -> bool:
        return is_among(conversation, self.conversations, self.directories)

    def covers_directory(self, cwd: str | None) -> bool:
        return _is_below(cwd, self.directories)

    @cached_property
    def erased_text(self) -> "ErasedText":
        from earmark.search.erased_text import ErasedText  # Only indexing needs it.

        return ErasedText(self._personal.hidden("erased-words"))

    def renamed(self, conversation: Conversation) -> Conversation:
        """Its name often repeats its first message."""
        return conversation._replace(name=conversation.name and self.erased_text.blanked(conversation.name))

    @cached_property
    def forgotten(self) -> Collection[str]:
        """The ids of the messages and actions that are hidden or purged."""
        return self._personal.hidden("message").keys() | self.messages

    def withheld_feedback(self, messages: Iterable[tuple[str, str]]) -> set[str]:
        """Given ids with their entries, the entries of the feedback on those that are hidden or partly purged.

        The first release read a plan and the feedback on it as one message, under the plan's id.
        """
        return {
            entry + RESPONSE_SUFFIX
            for id_, entry in messages
            if id_ in self.forgotten or id_ in self._released_spans
        }

    def released_passages(self, id_: str, released_text: str) -> list[str]:
        """What the first release erased from this message, given the text as that release indexed it."""
        return [released_text[start:end] for start, end in self._released_spans.get(id_, ())]

    def without_erased(self, item: Item, released_text: str | None = None) -> Item:
        """`released_text` is needed where the first release indexed another text for the message."""
        if item.kind in ACTION_KINDS:
            return self._blanked_action(item)
        if item.id not in self._released_spans and item.id not in self._spans:
            return item
        text = item.text
        if released_text is None or released_text == text:
            text = _blanked_spans(text, self._released_spans.get(item.id, ()))
        elif passages := self.released_passages(item.id, released_text):
            from earmark.search.erased_text import ErasedText, digests_of

            for passage in passages:
                text = ErasedText(digests_of(passage)).blanked(text.replace(passage, ERASED))
        text = _blanked_spans(text, self._spans.get(item.id, ()))
        return item if text == item.text else item._replace(text=text)

    def _blanked_action(self, action: Item) -> Item:
        blanked = self.erased_text.blanked
        if not self.erased_text:
            return action
        if action.kind == "edit":
            path, line_break, lines = action.text.partition("\n")
            return action._replace(text=blanked(path) + line_break + blanked(lines))
        if "error_at" not in action.details:
            return action._replace(text=blanked(action.text))
        error_at = action.details["error_at"]
        command, error = blanked(action.text[:error_at]), blanked(action.text[error_at:])
        return action._replace(text=command + error, details={**action.details, "error_at": len(command)})


def is_among(conversation: Conversation, keys: Collection[str], directories: Collection[str]) -> bool:
    """A subagent whose id names its parent goes with that."""
    sessions = filter(None, (conversation.session, conversation.parent))
    is_named = any(conversation_key(conversation.agent, session) in keys for session in sessions)
    return is_named or _is_below(conversation.cwd, directories)


def _is_below(cwd: str | None, directories: Collection[str]) -> bool:
    if cwd is None or not directories:
        return False
    path = local_path(cwd)
    return any(is_within(name, hidden) for name in (path, real_folder(path)) for hidden in directories)


def _spans(stored: Iterable[str]) -> _Spans:
    spans: _Spans = defaultdict(list)
    for id_, start, end in map(str.split, stored):
        spans[id_].append((int(start), int(end)))
    return spans


def _blanked_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text keeps its length, so that the other spans stay true."""
    for start, end in spans:
        text = text[:start] + ERASED.ljust(end - start) + text[end:]
    return text
