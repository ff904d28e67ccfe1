"""Finds and reads the conversations to digest, and leaves out what was hidden or purged."""

import contextlib
import os
import time
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import chain

from earmark import clock
from earmark.backend import Backend
from earmark.context.digest import Digest, continued, make_digest
from earmark.context.digest_text import mark_in, mark_of
from earmark.context.excerpts import safe
from earmark.context.intent import read_intent
from earmark.context.last import Candidate, Found, Nearby, Places, last_of, weight_of
from earmark.errors import Cancelled
from earmark.history.kept import KeptTranscripts
from earmark.history.model import Action, Conversation, LiveSession, Message, Reader, Reading
from earmark.search.entries import Entries, Purges
from earmark.search.erased_text import digests_of
from earmark.search.hidden import Hidden
from earmark.search.scopes import worktree_beside

# How many conversations back a goal is followed.
_LONGEST_CHAIN = 6
# While an agent waits, as it does three seconds for a hook, the best so far must do after this long.
_READING_SECONDS = 1.5
_ALWAYS_READ = 3
_OPENING_PROMPTS = 3
_GOAL_CHARACTERS = 500


class Digests:
    """What was said or run up to the time `since` is left out. Take a new one to see later changes."""

    def __init__(self, backend: Backend, since: int = -1, *, entries: Collection[str] = ()) -> None:
        """With `entries` from `Transcripts.interruptible_read`, reading can be interrupted."""
        self._entries = entries
        self._backend = backend
        self._since = since
        self._hidden = Hidden(backend.personal)
        self._forgotten = backend.personal.hidden("message")
        self._depth = 0
        self._found = cache(self._find)
        self._found_count, self._deadline = 0, time.thread_time() + _READING_SECONDS

    def of(self, reader: str, key: str) -> Digest | None:
        """By the `reader` and `key` of an indexed conversation. None if it is hidden, gone or unreadable."""
        reading = self._read(reader, key)
        return self._digest(reading, key) if reading else None

    def of_live(self, live: LiveSession, cwd: str) -> Digest | None:
        """Of a session as its agent or its hook describes it."""
        conversation = Conversation(live.agent, live.id, cwd, live.name)
        reading = (self._read(live.agent, live.file) if live.file else None) or Reading(conversation)
        if recorded := reading.conversation:
            conversation = conversation._replace(name=live.name or recorded.name, branch=recorded.branch)
        messages = reading.messages if live.messages is None else live.messages
        return self._digest(reading._replace(conversation=conversation, messages=messages), live.file or "")

    def last(self, before: int = clock.LATEST) -> Digest | None:
        """Of the conversation that a person would take up here, other than the live one. `last.py` has the rule."""
        return last_of(self.candidates(before))

    def candidates(
        self, before: int = clock.LATEST, *, with_live: bool = False
    ) -> Iterator[Candidate[Digest]]:
        live = None if with_live else self._backend.session
        for nearby in self.nearby:
            if nearby.latest > self._since and not (live and live.file == nearby.key):
                yield Candidate(nearby.distance, nearby.latest, partial(self._found, nearby, before))

    def is_hidden(self, conversation: Conversation) -> bool:
        return self._hidden.covers(conversation)

    @cached_property
    def places(self) -> Places:
        return Places(self._backend)

    @cached_property
    def nearby(self) -> list[Nearby]:
        return self.places.transcripts(self._readers)

    @cached_property
    def _readers(self) -> dict[str, Reader]:
        return {reader.agent: reader for reader in self._backend.readers}

    def _find(self, nearby: Nearby, before: int) -> Found[Digest] | None:
        self._found_count += 1
        is_late = self._found_count > _ALWAYS_READ and time.thread_time() > self._deadline
        if is_late and self._backend.session:
            return None
        reading = self._read(nearby.reader, nearby.key)
        if reading is None or any(first.time >= before for first in reading.messages[:1]):
            return None
        digest = self._digest(reading, nearby.key)
        if digest is None or digest.is_subagent or not digest.has_work:
            return None
        if nearby.is_scripted:
            digest = digest._replace(is_scripted=True)
        return Found(digest, nearby.distance, digest.time, weight_of(digest))

    def _read(self, agent: str, key: str) -> Reading | None:
        """With the files that hold its start, and with its subagents' actions."""
        reader = self._readers.get(agent)
        if reader is None:
            return None
        try:
            reading = reader.read(key, "", self._entries)
        except Cancelled:
            raise
        except FileNotFoundError:
            return KeptTranscripts(self._backend.paths).read(key, self._forgotten)
        except Exception:  # One bad file never hides the rest. `earmark status` reports it.
            return None
        start = list(_readings(reader, reader.earlier_keys(key), self._entries))
        others = [*start, *_readings(reader, reader.subagent_keys(key), self._entries)]
        if not others:
            return reading
        parts = [*others, reading]
        committing = {entry: ran for part in parts for entry, ran in part.extras.committing.items()}
        return reading._replace(
            messages=[message for part in (*start, reading) for message in part.messages],
            actions=sorted((action for part in parts for action in part.actions), key=lambda done: done.time),
            extras=reading.extras._replace(committing=committing),
        )

    def _digest(self, reading: Reading, key: str) -> Digest | None:
        conversation = reading.conversation
        if conversation is None or self._hidden.covers(conversation):
            return None
        allowed = self._allowed(conversation, reading)
        lacks_start = any(first.time <= self._since for first in reading.messages[:1])
        digest = make_digest(allowed, self._hidden.erased_text.blanked)
        has_gaps = bool(self._forgotten) and not self._forgotten.keys().isdisjoint(_ids_in(reading))
        digest = digest._replace(transcript=key, lacks_start=lacks_start, has_gaps=has_gaps)
        if lacks_start or self._depth >= _LONGEST_CHAIN:
            return digest
        self._depth += 1
        try:
            return self._with_earlier(digest, reading.messages)
        finally:
            self._depth -= 1

    def _allowed(self, conversation: Conversation, reading: Reading) -> Reading:
        """Its active branch as the index shows it, with edited files by their paths in the project."""
        is_hidden_folder, entries = cache(self._hidden.covers_directory), Entries()
        unwanted = self._forgotten.keys() | self._hidden.messages.keys()

        def is_allowed(each: Message | Action) -> bool:
            if each.abandoned or is_hidden_folder(each.cwd):
                return False
            return not (unwanted and each.id(conversation.agent) in unwanted)

        def is_shown(message: Message) -> bool:
            return message.time > self._since and is_allowed(message)

        messages, said = [], {message.entry: message for message in reading.messages}
        for entry in Purges(self._hidden).left_of(entries.of(conversation, reading._replace(actions=()))):
            if entry.item.id in self._forgotten:
                # An answer or a commit may repeat it.
                self._hidden.erased_text.add(digests_of(entry.item.text))
            elif is_shown(said[entry.name]):
                messages.append(said[entry.name]._replace(text=entry.item.text))
        # The name of a file repeats nothing that was erased, but tells nothing alone.
        actions = [
            action
            for action in reading.actions
            if is_allowed(action) and (action.time > self._since or (action.kind == "edit" and messages))
        ]
        extras = reading.extras._replace(bare_commands=list(filter(is_shown, reading.extras.bare_commands)))
        # The agent's own accounts may retell in other words what was left out.
        if not all(message.abandoned or is_shown(message) for message in reading.messages):
            extras = extras._replace(summary=None, recap=None, steps=())
        return reading._replace(
            messages=messages, actions=_with_project_paths(actions, conversation, entries), extras=extras
        )

    def _with_earlier(self, digest: Digest, messages: Sequence[Message]) -> Digest:
        """It may have begun with another's digest, or by asking for the last one's."""
        prompts = [each for each in messages if each.role == "user" and not each.abandoned][:_OPENING_PROMPTS]
        for prompt in prompts:
            if mark := mark_in((prompt.released or prompt).text):
                return continued(self._marked(*mark), digest)
        first_request = digest.requests[0].time if digest.requests else clock.LATEST
        opening = (prompt.text for prompt in prompts if prompt.time < first_request)
        is_needed = digest.has_work and (self._depth == 1 or not digest.goal)
        if not (is_needed and any(read_intent(text, is_opening=True).resume == "yes" for text in opening)):
            return digest
        earlier = self.last(before=prompts[0].time)
        if earlier is None:
            return digest
        # What it then asked for may be the next step, or something else altogether.
        return digest._replace(earlier_goal=earlier.goal) if digest.goal else continued(earlier, digest)

    def _marked(self, mark: str, stated_goal: str) -> Digest:
        nobody, kept = Digest(Conversation("", "", None)), KeptTranscripts(self._backend.paths)
        present = (
            (agent, found.key) for agent, reader in self._readers.items() for found in reader.discover()
        )
        expired = ((conversation.agent, found.key) for found, conversation in kept.conversations())
        for agent, key in chain(present, expired):
            if mark_of(key) == mark:
                return self.of(agent, key) or nobody
        return nobody._replace(goal=safe(self._hidden.erased_text.blanked(stated_goal), _GOAL_CHARACTERS))


def _with_project_paths(actions: list[Action], conversation: Conversation, entries: Entries) -> list[Action]:
    """Each edited file by the path that the index gives it."""
    edits = {action.subject: action._replace(excerpt="") for action in actions if action.kind == "edit"}
    named = entries.of(conversation, Reading(conversation, actions=list(edits.values())))
    paths = {
        file: _out_of_removed_worktree(entry.item.text) for file, entry in zip(edits, named, strict=True)
    }
    return [each._replace(subject=paths[each.subject]) if each.kind == "edit" else each for each in actions]


def _out_of_removed_worktree(path: str) -> str:
    """Of another project's file, which keeps its whole path: where it is to be looked for."""
    beside = worktree_beside(path) if os.path.isabs(path) else None
    if beside is None or os.path.exists(beside[1]):
        return path
    main, top = beside
    return f"{main}{path.removeprefix(top)}"


def _ids_in(reading: Reading) -> Iterator[str]:
    agent = reading.conversation.agent if reading.conversation else ""
    yield from (message.id(agent) for message in reading.messages)
    yield from (action.id(agent) for action in reading.actions)


def _readings(reader: Reader, keys: Sequence[str], entries: Collection[str]) -> Iterator[Reading]:
    for key in keys:
        with contextlib.suppress(OSError):
            yield reader.read(key, "", entries)
