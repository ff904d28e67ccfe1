"""Codex's threads: which rollout files make each one up, what they copy from another, and their names."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from functools import lru_cache

from earmark.history.codex_rollout import CODEX, Rollout, first_reverted_ordinal
from earmark.history.discovery import entries, file_stem, find_files
from earmark.history.foreign import open_read_only, select_present
from earmark.history.jsonl import read_lines
from earmark.history.model import Agent, Conversation, Folders, Home, Message, Reading, Transcript
from earmark.history.records import parse_object, read_small_file, string

_ID_START = len("rollout-2026-01-31T23-59-59-")
# How many forks of forks are followed back to the first time that something was said.
_MAX_ANCESTORS = 8


class CodexReader:
    agent = CODEX

    def __init__(self, folders: Folders) -> None:
        self._homes = folders.homes
        # As of the last listing: each thread's files, the oldest first, and the names in Codex's index.
        self._threads: dict[str, list[Transcript]] = {}
        self._names: dict[str, str] = {}
        # A thread's many subagents are read one after another, and each asks for the same parent.
        self._said_in = lru_cache(maxsize=4)(self._read_ancestor)

    def discover(self) -> Iterator[Transcript]:
        self._list()
        for thread, files in self._threads.items():
            # A rename or a revert changes what a file means without touching it.
            outside = f"-{len(files)}-{self._names.get(thread, '')!a}"
            yield from (found._replace(stamp=found.stamp + outside) for found in files)

    def read(self, key: str, cursor: str) -> Reading:
        if _thread_in_name(key) not in self._threads:
            self._list()
        reading = self._read(key, cursor, _MAX_ANCESTORS)
        if reading.conversation is None:
            return reading
        thread, named = reading.conversation.session, reading.conversation.name
        name = self._names.get(thread) or named or self._name_in_database(thread)
        return reading._replace(conversation=reading.conversation._replace(name=name))

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["codex", "resume", conversation.session]

    def _list(self) -> None:
        roots = [f"{home}/{folder}" for home in self._homes for folder in ("sessions", "archived_sessions")]
        by_name: dict[str, Transcript] = {}
        for found in find_files(roots, (".jsonl", ".jsonl.zst"), depth=3):
            name = file_stem(found.key)
            # While a file is being compressed or resumed both forms exist, and the plain one counts.
            if name not in by_name or by_name[name].key.endswith(".zst"):
                by_name[name] = found
        self._threads = {}
        for name in sorted(by_name):
            self._threads.setdefault(_thread_in_name(name), []).append(by_name[name])
        self._names = {}
        for home in self._homes if by_name else ():
            for record in map(parse_object, read_small_file(f"{home}/session_index.jsonl").split("\n")):
                if string(record.get("id")) and string(record.get("thread_name")):
                    self._names[record["id"]] = record["thread_name"]

    def _read(self, key: str, cursor: str, ancestors: int) -> Reading:
        own_thread = self._threads.get(_thread_in_name(key), [])
        later = [found.key for found in own_thread if file_stem(found.key) > file_stem(key)]
        reverts = [ordinal for ordinal in map(first_reverted_ordinal, later) if ordinal is not None]

        def said_in(thread: str) -> list[Message]:
            files = self._threads.get(thread, []) if ancestors else []
            stores = (found for found in files if found.key != key and found.key not in later)
            return [message for found in stores for message in self._said_in(found, ancestors - 1)]

        return read_lines(
            key,
            "" if reverts else cursor,
            lambda lines: Rollout(lines, _thread_in_name(key), min(reverts, default=None), said_in).read(),
        )

    def _read_ancestor(self, transcript: Transcript, ancestors: int) -> Sequence[Message]:
        try:
            return self._read(transcript.key, "", ancestors).messages
        except OSError:
            return ()

    def _name_in_database(self, thread: str) -> str | None:
        found = (entry for home in self._homes for entry in entries(home))
        databases = [e.path for e in found if e.name.startswith("state_") and e.name.endswith(".sqlite")]
        for path in sorted(databases, key=lambda path: (len(os.path.basename(path)), path), reverse=True):
            try:
                with open_read_only(path) as database:
                    select = select_present(database, "threads", ("name", "title", "first_user_message"))
                    row = database.execute(f"{select} WHERE id = ?", (thread,)).fetchone()
            except (sqlite3.Error, UnicodeError):
                continue
            if row:
                name, title, first_prompt = map(string, row)
                return name or (None if title == first_prompt else title)
        return None


AGENT = Agent(
    name=CODEX,
    title="Codex CLI",
    home=Home(default=".codex", variable="CODEX_HOME"),
    reader=CodexReader,
    writing_tools=("apply_patch",),
)


def _thread_in_name(path: str) -> str:
    """Files are named `rollout-<time>-<thread>`, with `_<rollout>` added after a revert."""
    stem = file_stem(path)
    return (stem[_ID_START:].partition("_")[0] if stem.startswith("rollout-") else "") or stem
