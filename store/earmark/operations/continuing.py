"""Picking a conversation up: in its own agent as it was, or in any agent from its digest."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from earmark import clock
from earmark.backend import Backend
from earmark.context.digest import Digest
from earmark.context.digest_text import full_text, opening_prompt, unmarked_text
from earmark.context.digests import Digests
from earmark.errors import NotFound, Refused
from earmark.history.agents import agent_named, all_agents, find_agent
from earmark.history.model import Agent, Conversation
from earmark.item import Item
from earmark.search.scopes import local_path
from earmark.system.files import make_private_folder
from earmark.text.clean import encodable
from earmark.text.translate import _


class Source(NamedTuple):
    """A conversation, and where it is read from."""

    conversation: Conversation
    reader: str
    key: str


class Continuation(NamedTuple):
    """It either resumes with `command`, or starts anew from `digest`."""

    agent: str
    cwd: str
    command: Sequence[str] = ()
    digest: Digest | None = None


class Continuing:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def source_of(self, item: Item) -> Source:
        """The conversation that the item is, or comes from."""
        if source := self._source(item.agent, item.session):
            return source
        raise NotFound(_("Its conversation is gone or hidden."))

    def last(self) -> Source:
        digest = Digests(self._backend).last()
        if digest is None:
            raise NotFound(
                "No transcript of a conversation here was found. `earmark sessions --scope all` lists those "
                "elsewhere, and `earmark handoff` may tell of one that has expired or ran on another machine."
            )
        return Source(digest.conversation, digest.conversation.agent, digest.transcript)

    def digest(self, source: Source, *, marked: bool = True) -> str:
        """Only what goes no further than the screen may lack the mark."""
        digest = self._digest(source)
        return full_text(digest) if marked else unmarked_text(digest)

    def installed_agents(self) -> list[Agent]:
        return [agent for agent in all_agents() if shutil.which(agent.name)]

    def plan(self, source: Source, agent: str | None = None, *, is_running: bool = False) -> Continuation:
        """By default in its own agent. Refuses with the next step if that cannot work.

        An agent that `is_running` only switches to it, and itself deals with a directory that is gone.
        """
        own = agent_named(source.conversation.agent)
        target = find_agent(agent) if agent else own
        if target is own:
            # Such a subagent is resumed as its parent, whose directory may be another.
            source = self._source(own.name, source.conversation.parent) or source
        conversation = source.conversation
        again = f"earmark continue {conversation.session}"
        has_expired = own.expiry is not None and not os.path.exists(source.key)
        if has_expired and not agent:
            raise Refused(
                _(
                    "{agent} has deleted this conversation. To start again from its digest: {command}",
                    agent=own.title,
                    command=f"{again} --in {own.name}",
                )
            )
        cwd = local_path(conversation.cwd) if conversation.cwd else str(self._backend.cwd)
        if not (is_running or os.path.isdir(cwd)):
            cause = _("Its directory, {path}, no longer exists.", path=cwd)
            step = _(
                "Create it again, or print the digest for any agent: {command}", command=f"{again} --print"
            )
            raise Refused(f"{cause} {step}")
        if not (is_running or shutil.which(target.name)):
            cause = _("{program} is not installed, or not on your PATH.", program=target.name)
            others = "|".join(other.name for other in self.installed_agents())
            instead = f"{again} --in {others}" if others else f"{again} --print"
            step = _("Install it, or go on from the digest: {command}", command=instead)
            raise Refused(f"{cause} {step}")
        if target is not own or has_expired:
            return Continuation(target.name, cwd, digest=self._digest(source))
        reader = next(reader for reader in self._backend.readers if reader.agent == source.reader)
        return Continuation(own.name, cwd, command=reader.resume_command(source.key, source.conversation))

    @staticmethod
    def shown_digest(continuation: Continuation) -> str:
        return unmarked_text(continuation.digest) if continuation.digest else ""

    @contextlib.contextmanager
    def command(self, continuation: Continuation) -> Iterator[Sequence[str]]:
        """Run it within the block: the file that holds a digest lasts only so long."""
        digest = continuation.digest
        if digest is None:
            yield continuation.command
            return
        folder = self._backend.paths.carried_digests
        make_private_folder(folder)
        _remove_leftovers(folder)
        descriptor, file = tempfile.mkstemp(prefix="digest-", suffix=".md", dir=folder)
        try:
            with open(descriptor, "w", encoding="utf-8") as opened:
                opened.write(encodable(full_text(digest)))
            agent, prompt = agent_named(continuation.agent), opening_prompt(digest, Path(file))
            yield agent.start_command(prompt, file) if agent.start_command else [agent.name, prompt]
        finally:
            Path(file).unlink(missing_ok=True)

    def _source(self, agent: str | None, session: str | None) -> Source | None:
        if not session:
            return None
        for found in self._backend.search.transcripts.of_session(session):
            if found.conversation[:2] == (agent, session):
                return Source(found.conversation, found.reader, found.key)
        return None

    def _digest(self, source: Source) -> Digest:
        with self._backend.search.transcripts.interruptible_read() as entries:
            digest = Digests(self._backend, entries=entries).of(source.reader, source.key)
        if digest:
            return digest
        raise NotFound(_("Its conversation is gone or hidden."))


def _remove_leftovers(folder: Path) -> None:
    """Those of killed processes. An agent reads its digest at once, so one this old is not needed."""
    for file in folder.iterdir():
        with contextlib.suppress(OSError):
            if file.stat().st_mtime * clock.SECOND < clock.now() - clock.DAY:
                file.unlink()
