"""Building each session's handoff: on request, at its turning points, or from its transcript if it was killed."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from earmark import clock
from earmark.arguments import SessionUpdate
from earmark.backend import Backend
from earmark.context.summary import MOST_FILES, Story, compose, read_story, title_of
from earmark.context.unfinished import unfinished_sessions
from earmark.errors import EarmarkError, NotFound
from earmark.history.model import Action, Conversation, Message
from earmark.item import Item, without_our_text
from earmark.search.hidden import Hidden
from earmark.search.query import Query
from earmark.stores.checks import checked_text
from earmark.stores.workspace.handoff_layout import GOAL, OUTCOME, part_of
from earmark.stores.workspace.handoffs import SHELL, NewHandoff
from earmark.system.files import stamp
from earmark.text.clean import is_blank, one_line

MAX_NOTE = 4000
_MOST_MADE = 200


class _Session(NamedTuple):
    conversation: Conversation
    messages: Sequence[Message] = ()
    # Its subagents' too.
    actions: Sequence[Action] = ()


class _Built(NamedTuple):
    handoff: NewHandoff
    # The same, for pi.md's session log.
    summary: SessionUpdate


class _Owing(NamedTuple):
    """A session whose transcript has grown since its handoff was stored."""

    conversation: Conversation
    file: str
    stamp: str


class Handoffs:
    """A handoff is meant for a model, so it is built from what a model may read, and stored unasked as one."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._model = backend.for_model()

    def save(self, note: str = "") -> Item:
        """Of the live session, else of this directory's newest conversation. A new note replaces the old."""
        note = "" if is_blank(note) else checked_text(note, "The note", MAX_NOTE)
        self._backend.table.refuse_if_closed()
        session = self._live() or self._newest() or _Session(Conversation(SHELL, SHELL, None))
        if built := self._build(session, note, is_asked_for=True):
            handoff = self._store(built)
        else:
            handoff = self._earlier(session)
        if handoff is None:
            raise NotFound("There is nothing to hand off yet. Add a note, or do some work first.")
        return handoff

    def update(self) -> None:
        """The automatic save. A conversation that its agent does not record is not recorded by us either."""
        live = self._backend.session
        if not (live and live.file and self._model.table.is_open):
            return
        if (session := self._live()) and (built := self._build(session)):
            self._store(built)

    def finish(self) -> None:
        self.update()
        if live := self._backend.session:
            unfinished_sessions(self._backend).drop(live.agent, live.id)

    def last(self) -> Item | None:
        candidates = [*self.owed(), *self._backend.workspace.handoffs.newest(1)]
        return max(candidates, key=lambda handoff: handoff.time or 0, default=None)

    def owed(self) -> list[Item]:
        """The handoffs that other sessions owe, as `recover` would store them. Nothing is written."""
        handoffs = []
        for conversation, file, _ in self._owing():
            with contextlib.suppress(EarmarkError, OSError):
                if built := self._build(self._read(conversation, conversation.agent, file)):
                    handoffs.append(self._backend.workspace.handoffs.preview(built.handoff))
        return list(filter(None, handoffs))

    def recover(self) -> None:
        """Stores the handoffs that other sessions owe. They may still be running, so they stay listed."""
        listed = unfinished_sessions(self._backend)
        listed.drop_old()
        for conversation, file, version in self._owing():
            # What fails now is tried again next time, and must not cost the other sessions theirs.
            with contextlib.suppress(EarmarkError, OSError):
                if built := self._build(self._read(conversation, conversation.agent, file)):
                    self._store(built)
                listed.put(
                    conversation.agent, conversation.session, file=file, cwd=conversation.cwd, stamp=version
                )

    def _owing(self) -> Iterator[_Owing]:
        if not self._model.table.is_open:
            return
        live = self._backend.session
        for listed in unfinished_sessions(self._backend).all():
            agent, session, file, cwd = (
                str(listed.get(name)) for name in ("agent", "session", "file", "cwd")
            )
            version = stamp(Path(file))
            is_live = live is not None and (live.agent, live.id) == (agent, session)
            if version not in ("", listed.get("stamp")) and not is_live:
                yield _Owing(Conversation(agent, session, cwd), file, version)

    def _live(self) -> _Session | None:
        live = self._backend.session
        if live is None:
            return None
        conversation = Conversation(live.agent, live.id, str(self._backend.cwd), live.name)
        session = _Session(conversation)
        if live.file and os.path.exists(live.file):
            session = self._read(conversation, live.agent, live.file)
        if live.messages is None:
            return session
        return _Session(conversation, live.messages, session.actions)

    def _newest(self) -> _Session | None:
        for found in self._backend.conversations(Query(limit=1)):
            return self._read(found.conversation, found.reader, found.key)
        return None

    def _read(self, conversation: Conversation, agent: str, key: str) -> _Session:
        for reader in self._backend.readers:
            if reader.agent == agent:
                reading = reader.read(key, "")
                name = reading.conversation.name if reading.conversation else None
                actions = list(reading.actions)
                for subagent in reader.subagent_keys(key):
                    with contextlib.suppress(OSError):
                        actions += reader.read(subagent, "").actions
                return _Session(conversation._replace(name=name), reading.messages, actions)
        return _Session(conversation)

    def _earlier(self, session: _Session) -> Item | None:
        return self._backend.workspace.handoffs.of_session(*session.conversation[:2])

    def _build(self, session: _Session, note: str = "", *, is_asked_for: bool = False) -> _Built | None:
        """None for a session with nothing to tell, which must not hide the last useful handoff."""
        conversation, messages = session.conversation, self._usable(session)
        if not (messages or is_asked_for):
            return None
        time = messages[-1].time if messages and not note else clock.now()
        author = self._backend.author if is_asked_for else "model"
        if earlier := self._earlier(session):
            time = max(time, earlier.time or 0)
            note = note or str(earlier.details.get("note", ""))
            if earlier.author and not is_asked_for:
                author = earlier.author
        story = read_story(messages)
        files = self._in_project(session) if messages else []
        made = self._made_in(conversation.session, messages[0].time if messages else time)
        plan = self._model.workspace.plans.active()
        has_own_work = (
            story.goal or note or files or any(item.session == conversation.session for item in made)
        )
        if not (has_own_work or (is_asked_for and (plan or made or story.outcome))):
            return None
        story = self._with_earlier_start(story, session, earlier, has_messages=bool(messages))
        text, mentions = compose(story, note, plan, made, files)
        handoff = NewHandoff(
            agent=conversation.agent,
            session=conversation.session,
            text=text,
            details={"note": note, "mentions": mentions},
            time=time,
            cwd=Path(conversation.cwd or self._backend.cwd),
            author=author,
            is_asked_for=is_asked_for,
        )
        decisions = [
            item for item in made if item.kind == "decision" and item.session == conversation.session
        ]
        summary = SessionUpdate(
            title=conversation.name or story.goal,
            summary=story.outcome,
            decisions=[title_of(decision) for decision in decisions],
            files=files[-MOST_FILES:],
            notes=[one_line(note)] if note else [],
        )
        return _Built(handoff, summary)

    def _with_earlier_start(
        self, story: Story, session: _Session, earlier: Item | None, *, has_messages: bool
    ) -> Story:
        workspace = self._backend.workspace
        if session.messages and session.messages[0].time <= workspace.last_erasure():
            return _continued(earlier, story) if earlier else story
        if story.goal or not has_messages:
            return story
        # "Where were we?", then "go on": the work is that of the session before.
        before = earlier or next(iter(workspace.handoffs.newest(1)), None)
        return story._replace(goal=part_of(before, GOAL) if before else "")

    def _store(self, built: _Built) -> Item | None:
        handoff = self._backend.workspace.handoffs.put(built.handoff)
        # A withheld database's goal or note must not reach the model by way of pi.md.
        if handoff and built.handoff.agent != SHELL and self._model.table.is_open:
            self._model.at(built.handoff.cwd).notes.log.summarise(built.handoff.session, built.summary)
        return handoff

    def _usable(self, session: _Session) -> list[Message]:
        """Leaves out what was said before the last erasure, which could repeat the erased text."""
        personal, agent = self._backend.personal, session.conversation.agent
        hidden = Hidden(personal)
        if hidden.covers(session.conversation):
            return []
        since, unwanted = self._backend.workspace.last_erasure(), hidden.messages | personal.hidden("message")
        return [
            message._replace(text=text)
            for message in session.messages
            if message.time > since
            and not message.abandoned
            and not (unwanted and message.id(agent) in unwanted)
            and not is_blank(text := without_our_text(message.text))
        ]

    def _in_project(self, session: _Session) -> list[str]:
        """The edited files, the latest last, as paths from the project's root, which any worktree shares."""
        cwd = session.conversation.cwd or self._backend.cwd
        edits = sorted((each for each in session.actions if each.kind == "edit"), key=lambda edit: edit.time)
        paths = (Path(cwd, edit.subject) for edit in reversed(edits))
        latest_first = dict.fromkeys(self._backend.table.relative(path) or str(path) for path in paths)
        return list(reversed(latest_first))

    def _made_in(self, session: str, started: int) -> list[Item]:
        """Also those made meanwhile from a shell or over MCP, which know no session."""
        # A decision has a date but no time.
        earliest = {"decision": started - clock.DAY, "progress": started, "todo": started}
        return [
            item
            for item in self._model.find(Query("", "project", tuple(earliest), limit=_MOST_MADE)).items
            if item.session == session or (item.session is None and (item.time or 0) >= earliest[item.kind])
        ]


def _continued(earlier: Item, rest: Story) -> Story:
    """An erasure cut off the conversation's start. Its handoff of that time was cleaned, and still tells it."""
    goal, request = part_of(earlier, GOAL) or rest.goal, rest.request
    if not request and rest.goal != goal:
        request = rest.goal
    return rest._replace(goal=goal, request=request, outcome=rest.outcome or part_of(earlier, OUTCOME))
