"""Prompts typed while Claude Code was at work.

One that is dequeued starts the next turn, and is recorded as any prompt is. One that is removed goes to the model at
once: some releases record it again as an attachment, and others leave no further trace.
"""

from earmark.history.claude_words import queued
from earmark.history.records import Record
from earmark.history.timeline import At, Said, Timeline
from earmark.text.clean import is_blank


class Queue:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._waiting: dict[str, Said] = {}
        # Those that were removed in this turn, and may yet be recorded again.
        self._given: dict[str, Said] = {}

    @property
    def is_settled(self) -> bool:
        return not (self._waiting or self._given)

    def change(self, at: At, entry: str, record: Record) -> None:
        operation, text = record.get("operation"), queued(record.get("content"))
        if operation == "enqueue":
            if not is_blank(text):
                self._waiting[entry] = Said(at, "user", text)
        elif operation == "popAll":
            self._waiting.clear()
        elif (key := self._leaving(text if "content" in record else None)) is not None:
            said = self._waiting.pop(key)
            if operation == "remove":
                self._given[key] = said
                self._timeline.say(said.at, key, "user", said.text)

    def withdraw(self, prompt: str) -> None:
        """Takes back what a recorded prompt holds, which may be several of the queued ones."""
        for held in (self._waiting, self._given):
            for key, said in list(held.items()):
                if f"\n{said.text.strip()}\n" in f"\n{prompt.strip()}\n":
                    del held[key]
                    self._timeline.said.pop(key, None)

    def begin_turn(self) -> None:
        self._given.clear()

    def _leaving(self, text: str | None) -> str | None:
        """The oldest, unless the record tells which."""
        return next((key for key, said in self._waiting.items() if text in (None, said.text)), None)
