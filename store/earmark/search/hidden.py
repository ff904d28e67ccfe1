"""What the person keeps out of the index of transcripts."""

import re
from collections import defaultdict
from collections.abc import Collection

from earmark.history.model import Conversation
from earmark.item import Item
from earmark.search.history import conversation_key
from earmark.stores.base import ERASED
from earmark.stores.personal import Personal
from earmark.system.paths import is_within, normalise

# A text that more messages hold is a common phrase, and blanking it would only spoil them.
MOST_MESSAGES_BLANKED = 20


class Hidden:
    def __init__(self, personal: Personal) -> None:
        self.messages = personal.hidden("erased")
        self.conversations = personal.hidden("conversation")
        self.directories = personal.hidden("directory")
        self._passages: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for id_, start, end in map(str.split, personal.hidden("erased-passage")):
            self._passages[id_].append((int(start), int(end)))

    def covers(self, conversation: Conversation) -> bool:
        return is_among(conversation, self.conversations, self.directories)

    def without_erased(self, message: Item) -> Item:
        """The text keeps its length, so that the places of other erased passages stay true."""
        for start, end in self._passages.get(message.id, ()):
            text = message.text[:start] + ERASED.ljust(end - start) + message.text[end:]
            message = message._replace(text=text)
        return message


def is_among(conversation: Conversation, keys: Collection[str], directories: Collection[str]) -> bool:
    if conversation_key(conversation.agent, conversation.session) in keys:
        return True
    cwd = conversation.cwd
    return cwd is not None and any(is_within(normalise(cwd), directory) for directory in directories)


def erase_passage(personal: Personal, text: str, holders: dict[int, Item]) -> dict[int, Item]:
    """Records where the text stands in these messages, without recording the text. Returns those affected."""
    text = text.strip()
    if len(text) < len(ERASED) or len(holders) > MOST_MESSAGES_BLANKED:
        return {}
    for message in holders.values():
        for found in re.finditer(re.escape(text), message.text):
            personal.hide("erased-passage", f"{message.id} {found.start()} {found.end()}")
    return holders
