"""Readers that copy what they read into the kept transcripts, and read from there once a file has expired."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial

from earmark.errors import EarmarkError, explain
from earmark.history.agents import has_expiry
from earmark.history.kept import KeptTranscripts, holds_any, repeats, reworded_action
from earmark.history.model import Conversation, Message, Reader, Reading, Transcript
from earmark.history.records import is_drawn_out
from earmark.item import Item, without_our_text
from earmark.search.hidden import Hidden
from earmark.stores.base import ERASED
from earmark.stores.directory import Stores


def readers_with_kept(stores: Stores) -> list[Reader]:
    """What was kept stays searchable after the setting is switched off."""
    kept = KeptTranscripts(stores.paths)
    if not (stores.settings["history.keepExpired"] or kept.path.exists()):
        return stores.readers
    return [
        _KeepingReader(reader, kept, stores) if has_expiry(reader.agent) else reader
        for reader in stores.readers
    ]


def keep_now(stores: Stores, agent: str, key: str) -> None:
    """Keeps one transcript without waiting for the index to come to it."""
    for reader in readers_with_kept(stores):
        if reader.agent == agent and isinstance(reader, _KeepingReader):
            reader.read(key, "")


def complete_purges(stores: Stores, digests: Iterable[str]) -> None:
    """The first release recorded no digests, and the transcript from which these were made may expire."""
    if new := set(digests).difference(stores.personal.hidden("erased-words")):
        hidden = Hidden(stores.personal)
        hidden.erased_text.add(new)
        KeptTranscripts(stores.paths).blank_words(hidden.erased_text.blanked, hidden.forgotten)
        stores.personal.hide("erased-words", *new)


def without_passages(passages: Iterable[str], text: str) -> str:
    for passage in sorted(filter(None, passages), key=len, reverse=True):
        text = re.sub(re.escape(passage), ERASED, text, flags=re.IGNORECASE)
    return text


class _KeepingReader(Reader):
    def __init__(self, reader: Reader, kept: KeptTranscripts, stores: Stores) -> None:
        self.agent = reader.agent
        self._reader = reader
        self._kept = kept
        self._hidden = Hidden(stores.personal)
        self._problem: str | None = None
        # Added to stamps and cursors, so that whatever was read without being kept is read again.
        self._mark = ""
        try:
            self._mark = f"{kept.token()}:" if stores.settings["history.keepExpired"] else ""
            self._transcripts = kept.transcripts(self.agent)
        except (EarmarkError, OSError) as error:
            self._transcripts, self._problem = [], explain(error)

    def discover(self) -> Iterator[Transcript]:
        expired = {transcript.key: transcript for transcript in self._transcripts}
        for transcript in self._reader.discover():
            expired.pop(transcript.key, None)
            yield transcript._replace(stamp=self._mark + transcript.stamp)
        yield from (transcript for key, transcript in expired.items() if not os.path.exists(key))

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        if whole:
            return self._reader.read(key, "", whole)
        if not os.path.exists(key) and (copy := self._kept.read(key, self._hidden.forgotten)):
            return copy
        if not self._mark:
            reading = self._reader.read(key, cursor)
            return reading._replace(problem=reading.problem or self._problem)
        reading = self._reader.read(key, cursor[len(self._mark) :] if cursor.startswith(self._mark) else "")
        conversation = reading.conversation
        if conversation is None or self._hidden.covers(conversation):
            return reading
        allowed, passages, withheld = self._allowed(conversation, reading)
        try:
            # An agent that empties a file on its way to deleting it must not empty the copy.
            if allowed.messages or reading.appended:
                self._kept.keep(
                    key, self._hidden.renamed(conversation), allowed, partial(self._without, passages)
                )
        except (EarmarkError, OSError) as error:
            return reading._replace(problem=f"not kept: {explain(error)}")
        # Only a whole read shows the text that later actions must not repeat.
        return reading._replace(cursor="" if withheld else self._mark + reading.cursor)

    def _without(self, passages: list[str], entry: str, text: str) -> str:
        text = without_passages(passages, text)
        return self._hidden.erased_text.blanked(text) if is_drawn_out(entry) else text

    def _allowed(self, conversation: Conversation, reading: Reading) -> tuple[Reading, list[str], bool]:
        """What may be kept of it, the purged passages that are still in that, and whether any text may not."""
        is_in_hidden_folder = cache(lambda cwd: self._hidden.covers(conversation._replace(cwd=cwd)))
        messages, passages, withheld = [], [], []
        reworded = ((said.id(self.agent), said.entry) for said in reading.messages if said.released)
        feedback = self._hidden.withheld_feedback(reworded)
        for said in reading.messages:
            if said.id(self.agent) in self._hidden.forgotten or said.entry in feedback:
                withheld.append(said.text)
                continue
            passages += self._purged_from(said)
            if not is_in_hidden_folder(said.cwd):
                messages.append(said)
        messages = [
            said for said in messages if not (is_drawn_out(said.entry) and holds_any(said.text, withheld))
        ]
        withheld += passages
        actions = [
            reworded_action(action, self._hidden.erased_text.blanked)
            for action in reading.actions
            if action.id(self.agent) not in self._hidden.forgotten
            and not (is_in_hidden_folder(action.cwd) or repeats(action, withheld))
        ]
        return reading._replace(messages=messages, actions=actions), passages, bool(withheld)

    def _purged_from(self, said: Message) -> list[str]:
        id_, passages = said.id(self.agent), []
        # The first release placed a passage in the text as it read it.
        for text in map(without_our_text, {said.text, (said.released or said).text}):
            shown = self._hidden.without_erased(Item(id_, "message", text)).text
            if shown != text:
                passages += [
                    text[gap.start() : gap.end()].strip()
                    for gap in re.finditer(f"{re.escape(ERASED)} *", shown)
                ]
        return passages

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return self._reader.resume_command(key, conversation)
