"""Building each session's handoff: on request, at its turning points, or from its transcript if it was killed."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from earmark import clock
from earmark.context.summary import MOST_FILES, Story, compose, read_story, title_of
from earmark.context.touched import touched_files
from earmark.context.unfinished import unfinished_sessions
from earmark.errors import EarmarkError, NotFound
from earmark.history.model import Conversation, Message
from earmark.item import Item, message_id, without_our_text
from earmark.search.hidden import Hidden
from earmark.search.query import Query
from earmark.stores.directory import Stores
from earmark.stores.workspace.checks import checked_text
from earmark.stores.workspace.handoff_layout import GOAL, OUTCOME, part_of
from earmark.stores.workspace.handoffs import SHELL
from earmark.system.files import stamp
from earmark.text.clean import is_blank, one_line

if TYPE_CHECKING:
    from earmark.search.engine import Search

MAX_NOTE = 4000
_MOST_MADE = 200


class _Session(NamedTuple):
    conversation: Conversation
    messages: Sequence[Message] = ()
    # As the agent's tool calls spelt them.
    files: Sequence[str] = ()


class Handoffs:
    def __init__(self, stores: Stores, search: "Search") -> None:
        self._stores = stores
        self._search = search

    def save(self, note: str = "", author: str | None = None) -> Item:
        """Of the live session, else of this directory's newest conversation. A new note replaces the old."""
        note = "" if is_blank(note) else checked_text(note, "The note", MAX_NOTE)
        self._stores.workspace.file.refuse_if_off()
        author = author or self._stores.author
        session = self._live() or self._newest(author) or _Session(Conversation(SHELL, SHELL, None))
        handoff = self._store(session, note, author)
        if handoff is None:
            raise NotFound("There is nothing to hand off yet. Add a note, or do some work first.")
        return handoff

    def update(self) -> None:
        """The automatic save. A conversation that its agent does not record is not recorded by us either."""
        live = self._stores.session
        if live and live.file and self._may_write_unasked() and (session := self._live()):
            self._store(session)

    def finish(self) -> None:
        self.update()
        if live := self._stores.session:
            unfinished_sessions(self._stores).drop(live.agent, live.id)

    def last(self) -> Item | None:
        self.recover()
        return next(iter(self._stores.workspace.handoffs.newest(1)), None)

    def recover(self) -> None:
        """Builds the handoffs that other sessions owe. They may still be running, so they stay listed."""
        listed, live = unfinished_sessions(self._stores), self._stores.session
        listed.drop_old()
        for owed in listed.all() if self._may_write_unasked() else ():
            agent, session, file, cwd = (str(owed.get(name)) for name in ("agent", "session", "file", "cwd"))
            current = stamp(Path(file))
            if current in ("", owed.get("stamp")) or (live and (live.agent, live.id) == (agent, session)):
                continue
            # What fails now is tried again next time, and must not cost the other sessions theirs.
            with contextlib.suppress(EarmarkError, OSError):
                self._store(self._read(Conversation(agent, session, cwd), agent, file))
                listed.put(agent, session, file=file, cwd=cwd, stamp=current)

    def _may_write_unasked(self) -> bool:
        workspace = self._stores.workspace
        return workspace.enabled and self._stores.is_trusted(workspace.path)

    def _live(self) -> _Session | None:
        live = self._stores.session
        if live is None:
            return None
        conversation = Conversation(live.agent, live.id, str(self._stores.cwd), live.name)
        if live.messages is None and live.file and os.path.exists(live.file):
            return self._read(conversation, live.agent, live.file)
        return _Session(conversation, live.messages or (), touched_files(live.file) if live.file else ())

    def _newest(self, author: str) -> _Session | None:
        # The newest conversation need not be the model's own, and a handoff would let it read that one.
        if author == "model" and not self._stores.settings["history.modelSearch"]:
            return None
        for found in self._search.conversations(Query(limit=1)):
            return self._read(found.conversation, found.reader, found.key)
        return None

    def _read(self, conversation: Conversation, agent: str, key: str) -> _Session:
        for reader in self._stores.readers:
            if reader.agent == agent:
                reading = reader.read(key, "")
                named = conversation._replace(name=reading.conversation and reading.conversation.name)
                return _Session(named, reading.messages, touched_files(key))
        return _Session(conversation)

    def _store(self, session: _Session, note: str = "", asked_by: str | None = None) -> Item | None:
        """None for a session with nothing to tell, which must not hide the last useful handoff."""
        workspace, conversation = self._stores.workspace, session.conversation
        agent, id_ = conversation.agent, conversation.session
        messages = self._usable(session)
        if not (messages or asked_by):
            return None
        earlier = workspace.handoffs.of_session(agent, id_)
        time = max(
            clock.now() if note or not messages else messages[-1].time, (earlier and earlier.time) or 0
        )
        note = note or (str(earlier.details.get("note", "")) if earlier else "")
        story = read_story(messages)
        files = self._in_project(session) if messages else []
        made = self._made_in(id_, messages[0].time if messages else time)
        plan = workspace.plans.active() if self._stores.is_trusted(workspace.path) else None
        has_own_records = any(item.session == id_ for item in made)
        if not (
            story.goal or note or files or has_own_records or (asked_by and (plan or made or story.outcome))
        ):
            return earlier
        if session.messages and session.messages[0].time <= workspace.last_erasure():
            story = _continued(earlier, story) if earlier else story
        elif not story.goal and messages:
            # "Where were we?", then "go on": the work is that of the session before.
            before = earlier or next(iter(workspace.handoffs.newest(1)), None)
            story = story._replace(goal=part_of(before, GOAL) if before else "")
        text, mentions = compose(story, note, plan, made, files)
        cwd = Path(conversation.cwd or self._stores.cwd)
        handoff = workspace.handoffs.put(
            agent,
            id_,
            text,
            {"note": note, "mentions": mentions},
            time=time,
            cwd=cwd,
            author=asked_by or (earlier and earlier.author) or "model",
            asked=bool(asked_by),
        )
        if handoff and agent != SHELL:
            self._summarise_in_notes(conversation, cwd, story, note, made, files)
        return handoff

    def _usable(self, session: _Session) -> list[Message]:
        """Leaves out what was said before the last erasure, which could repeat the erased text."""
        personal, agent = self._stores.personal, session.conversation.agent
        hidden = Hidden(personal)
        if hidden.covers(session.conversation):
            return []
        since, unwanted = self._stores.workspace.last_erasure(), hidden.messages | personal.hidden("message")
        return [
            message._replace(text=text)
            for message in session.messages
            if message.time > since
            and not message.abandoned
            and not (unwanted and message_id(agent, message.role, message.time, message.text) in unwanted)
            and not is_blank(text := without_our_text(message.text))
        ]

    def _in_project(self, session: _Session) -> list[str]:
        """Paths from the project's root, which mean the same to a session in any folder or worktree."""
        cwd = session.conversation.cwd or self._stores.cwd
        paths = (Path(os.path.normpath(os.path.join(cwd, name.removeprefix("@")))) for name in session.files)
        return list(dict.fromkeys(self._stores.workspace.relative(path) or str(path) for path in paths))

    def _made_in(self, session: str, started: int) -> list[Item]:
        """Also those made meanwhile from a shell or over MCP, which know no session."""
        query = Query("", "project", ("decision", "progress", "todo"), limit=_MOST_MADE, for_model=True)
        # A decision has a date but no time.
        earliest = {"decision": started - clock.DAY, "progress": started, "todo": started}
        return [
            item
            for item in self._search.find(query).items
            if item.session == session or (item.session is None and (item.time or 0) >= earliest[item.kind])
        ]

    def _summarise_in_notes(
        self,
        conversation: Conversation,
        cwd: Path,
        story: Story,
        note: str,
        made: list[Item],
        files: list[str],
    ) -> None:
        from earmark.stores.notes.sessions import SessionUpdate

        notes = self._stores.at(cwd).notes
        # A tracked pi.md would carry the conversation into the repository, and a tracked database's goal
        # or note would reach the model by way of pi.md.
        if notes.path and notes.exists and self._stores.is_trusted(notes.path, self._stores.workspace.path):
            update = SessionUpdate(
                title=conversation.name or story.goal,
                summary=story.outcome,
                decisions=[
                    title_of(i) for i in made if i.kind == "decision" and i.session == conversation.session
                ],
                files=files[-MOST_FILES:],
                notes=[one_line(note)] if note else [],
            )
            notes.log.summarise(conversation.session, update)


def _continued(earlier: Item, rest: Story) -> Story:
    """An erasure cut off the conversation's start. Its handoff of that time was cleaned, and still tells it."""
    goal = part_of(earlier, GOAL) or rest.goal
    request = rest.request or ("" if rest.goal == goal else rest.goal)
    return rest._replace(goal=goal, request=request, outcome=rest.outcome or part_of(earlier, OUTCOME))
