"""Codex's threads: which rollout files make each one up, what they copy from another, and their names."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from earmark.history.discovery import entries, file_stem, find_files
from earmark.history.foreign import open_read_only, select_present
from earmark.history.model import (
    CODEX,
    Agent,
    Conversation,
    Folders,
    Home,
    Loading,
    OwnMemory,
    Reader,
    Reading,
    Transcript,
)
from earmark.history.records import directory, mapping, parse_object, peek, read_small_file, sequence, string
from earmark.system.paths import Paths

if TYPE_CHECKING:
    from earmark.history.codex_rollout import Rollout

_ID_START = len("rollout-2026-01-31T23-59-59-")
# How many forks of forks are followed back to the first time that something was said.
_MAX_ANCESTORS = 8
_INSTRUCTION_BYTES = 32 * 1024


class CodexReader(Reader):
    agent = CODEX

    def __init__(self, folders: Folders) -> None:
        self._homes = folders.homes
        # As of the last listing: each thread's files, the oldest first, and the names in Codex's index.
        self._threads: dict[str, list[Transcript]] = {}
        self._names: dict[str, str] = {}
        # The threads that were imported from another agent's transcript which is still there.
        self._imports: set[str] = set()
        # A thread's many subagents are read one after another, and each asks for the same parent.
        self._ancestor = lru_cache(maxsize=4)(self._read_ancestor)

    def discover(self) -> Iterator[Transcript]:
        self._list()
        for thread, files in self._threads.items():
            # A rename, a revert or the end of an import's source changes what a file means without touching it.
            outside = f"-{len(files)}-{thread in self._imports:d}-{self._names.get(thread, '')!a}"
            yield from (found._replace(stamp=found.stamp + outside) for found in files)

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        if _thread_in_name(key) not in self._threads:
            self._list()
        reading = self._read(key, cursor, whole, _MAX_ANCESTORS).reading
        if reading.conversation is None:
            return reading
        thread, named = reading.conversation.session, reading.conversation.name
        name = self._names.get(thread) or named or self._name_in_database(thread)
        return reading._replace(conversation=reading.conversation._replace(name=name))

    def is_of_subagent(self, key: str) -> bool:
        return b'"source":{"subagent"' in peek(key, at_end=False)

    def earlier_keys(self, key: str) -> list[str]:
        if not self._threads:
            self._list()
        files = self._threads.get(_thread_in_name(key), [])
        return [found.key for found in files if file_stem(found.key) < file_stem(key)]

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
        self._names, self._imports = {}, set()
        if not by_name:
            return
        for home in self._homes:
            for record in map(parse_object, read_small_file(f"{home}/session_index.jsonl").split("\n")):
                if string(record.get("id")) and string(record.get("thread_name")):
                    self._names[record["id"]] = record["thread_name"]
            ledger = parse_object(read_small_file(f"{home}/external_agent_session_imports.json"))
            for record in map(mapping, sequence(ledger.get("records"))):
                if (source := directory(record.get("source_path"))) and os.path.isfile(source):
                    self._imports.add(str(record.get("imported_thread_id")))

    def _read(self, key: str, cursor: str, whole: Collection[str], ancestors: int) -> "Rollout":
        from earmark.history.codex_rollout import Thread, first_reverted_ordinal, read_rollout

        name = _thread_in_name(key)
        later = [found.key for found in self._threads.get(name, []) if file_stem(found.key) > file_stem(key)]
        reverts = [ordinal for ordinal in map(first_reverted_ordinal, later) if ordinal is not None]

        def rollouts_of(thread: str) -> list["Rollout"]:
            files = self._threads.get(thread, []) if ancestors else []
            others = (found for found in files if found.key != key and found.key not in later)
            return [rollout for found in others if (rollout := self._ancestor(found, ancestors - 1))]

        thread = Thread(name, min(reverts, default=None), name in self._imports, rollouts_of)
        return read_rollout(key, "" if reverts else cursor, whole, thread)

    def _read_ancestor(self, transcript: Transcript, ancestors: int) -> "Rollout | None":
        try:
            return self._read(transcript.key, "", (), ancestors)
        except OSError:
            return None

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


def _loading(paths: Paths, home: str, checkout: str) -> Loading:
    settings = {}
    for text in map(read_small_file, (f"{home}/config.toml", f"{checkout}/.codex/config.toml")):
        if "project_doc_" in text or "memories" in text:
            import tomllib  # Slow to import, and few set these.

            with suppress(ValueError):
                settings.update(tomllib.loads(text))
    own = [["AGENTS.override.md"], ["AGENTS.md"]]
    fallbacks = filter(None, map(string, sequence(settings.get("project_doc_fallback_filenames"))))
    most_bytes = settings.get("project_doc_max_bytes")
    has_memories = mapping(settings.get("features")).get("memories") is True
    return Loading(
        home=home,
        of_user=own,
        in_folder=[*own, *([name] for name in fallbacks)],
        most_bytes=most_bytes if isinstance(most_bytes, int) else _INSTRUCTION_BYTES,
        memory=OwnMemory(lambda root: f"{home}/memories", "memory_summary.md" if has_memories else ""),
    )


AGENT = Agent(
    name=CODEX,
    title="Codex CLI",
    home=Home(default=".codex", variable="CODEX_HOME"),
    reader=CodexReader,
    loading=_loading,
)


def _thread_in_name(path: str) -> str:
    """Files are named `rollout-<time>-<thread>`, with `_<rollout>` added after a revert."""
    stem = file_stem(path)
    return (stem[_ID_START:].partition("_")[0] if stem.startswith("rollout-") else "") or stem
