"""Each conversation's handoff. It is stored where the project has a memory, and else made from history when read."""

import contextlib
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from earmark import clock
from earmark.arguments import SessionUpdate
from earmark.backend import Backend
from earmark.context.digest import Digest
from earmark.context.digests import Digests
from earmark.context.handoff_text import ShortDigest, in_short, short_text, title_of
from earmark.context.last import ELSEWHERE, Candidate, Found, in_order, last_of, weight_of
from earmark.context.unfinished import unfinished_sessions
from earmark.errors import EarmarkError, NotFound
from earmark.history.model import Conversation, LiveSession
from earmark.item import Item
from earmark.search.query import Query
from earmark.search.sentence import keywords
from earmark.stores.checks import checked_text
from earmark.stores.workspace.handoff_layout import GOAL
from earmark.stores.workspace.handoffs import SHELL, NewHandoff
from earmark.system.files import stamp
from earmark.system.project import Project
from earmark.text.clean import is_blank, one_line
from earmark.text.grammar import without_heading_marks
from earmark.text.words import words

MAX_NOTE = 4000
_MOST_MADE = 200
_MOST_STORED = 200
# Of the conversations without a stored handoff, so many can be asked for by their subject or their handoff's id.
_MOST_RECENT = 12


class _Built(NamedTuple):
    handoff: NewHandoff
    # The same, for pi.md's session log.
    summary: SessionUpdate


class _Owing(NamedTuple):
    """A session whose transcript has grown since its handoff was stored."""

    session: LiveSession
    cwd: str
    stamp: str
    is_scripted: bool = False


class Handoffs:
    """A handoff is meant for a model, so it is built from what a model may read. Take a new one for each use."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._model = backend.for_model()

    def save(self, note: str = "") -> Item:
        """Of the live session, else of this directory's last conversation. A new note replaces the old."""
        note = "" if is_blank(note) else checked_text(note, "The note", MAX_NOTE)
        self._backend.table.refuse_if_closed()
        digest = self._to_save()
        built = self._build(digest, note, is_asked_for=True)
        handoff = self._store(built) if built else self._stored(digest)
        if handoff is None:
            raise NotFound("There is nothing to hand off yet. Add a note, or do some work first.")
        return handoff

    def update(self, *, is_scripted: bool = False) -> None:
        """The automatic save. A conversation that its agent does not record is not recorded by us either."""
        live = self._backend.session
        if live and live.file and self._model.table.is_open:
            self._settle(_Owing(live, str(self._backend.cwd), stamp(Path(live.file)), is_scripted))

    def recover(self) -> None:
        """Stores the handoffs that killed or running sessions owe."""
        unfinished_sessions(self._backend).drop_old()
        if self._has_memory():
            for owing in self._owing():
                # What fails now is tried again next time, and must not cost the other sessions theirs.
                with contextlib.suppress(EarmarkError, OSError):
                    self._settle(owing)

    def keep(self, handoff: Item | None = None) -> None:
        """Stores what is owed, and this handoff. Without one, the last, if the project has a memory."""
        self.recover()
        if handoff is None and self._has_memory():
            handoff = self.last()
        if handoff is None:
            return
        stored = self._backend.table.get(handoff.id)
        if stored and stored.text == handoff.text:
            return
        for found in islice(in_order(self._digests.candidates(with_live=True)), _MOST_RECENT):
            if found.value.conversation[:2] == (handoff.agent, handoff.session):
                if not self._is_up_to_date(found.value) and (built := self._build(found.value)):
                    self._store(built)
                return

    def last(self) -> Item | None:
        """Of the last conversation, by the rule of `last.py`. Nothing is written."""
        return last_of(self._candidates())

    def owed(self) -> Iterator[Item]:
        """Those of the recent conversations, the nearest and newest first, as `keep` would store them."""
        return (found.value for found in islice(in_order(self._from_history()), _MOST_RECENT))

    def newest(self, limit: int) -> list[Item]:
        """The stored ones. In a project without a memory, those that history gives."""
        if self._backend.workspace.exists:
            return self._backend.workspace.handoffs.newest(limit)
        return sorted(self.owed(), key=lambda handoff: handoff.time or 0, reverse=True)[:limit]

    def about(self, subject: str) -> Item | None:
        """A recent one that has every word of the subject."""
        roots = [keyword.root for keyword in keywords(subject)]
        for handoff in self.owed():
            said = f" {' '.join(words(handoff.text))}"
            if roots and all(f" {root}" in said for root in roots):
                return handoff
        return None

    # Finding

    @cached_property
    def _since(self) -> int:
        """What was said before the last erasure could repeat the erased text."""
        return self._backend.workspace.last_erasure()

    @cached_property
    def _digests(self) -> Digests:
        return Digests(self._backend, self._since)

    def _candidates(self) -> Iterator[Candidate[Item]]:
        yield from self._from_history()
        for handoff in self._backend.workspace.handoffs.newest(_MOST_STORED):
            folder = Path(self._backend.table.relative(Path(handoff.cwd or "")) or ".")
            is_same = handoff.details.get("worktree", "") == _worktree(self._backend.project)
            distance = self._digests.places.distance_within(folder, is_same_worktree=is_same)
            yield Candidate(distance, handoff.time or 0, partial(self._found_stored, handoff, distance))

    def _from_history(self) -> Iterator[Candidate[Item]]:
        if not self._model.table.is_open:
            return
        live, listed = self._backend.session, unfinished_sessions(self._backend)
        # The live one counts once it was compacted, or has ended and been resumed.
        with_live = bool(live and listed.get(live.agent, live.id).get("stamp"))
        for candidate in self._digests.candidates(with_live=with_live):
            yield Candidate(candidate.distance, candidate.latest, partial(self._found_in_history, candidate))

    def _found_in_history(self, candidate: Candidate[Digest]) -> Found[Item] | None:
        found = candidate.read()
        if found is None or (handoff := self._current(found.value)) is None:
            return None
        weight = "work" if handoff.details.get("note") else found.weight
        return Found(handoff, found.distance, found.time, weight)

    def _found_stored(self, handoff: Item, distance: int) -> Found[Item] | None:
        """Its transcript tells best, but may have expired, or be on another machine."""
        session, weight = handoff.session or "", handoff.details.get("weight")
        if self._digests.is_hidden(Conversation(handoff.agent or "", session, handoff.cwd)):
            return None
        handoff = self._without_hidden(handoff)
        for nearby in self._digests.nearby:
            if not session or session not in nearby.key:
                continue
            digest = self._digests.of(nearby.reader, nearby.key)
            if digest and digest.conversation[:2] == (handoff.agent, session):
                if not (weight or handoff.details.get("note")):
                    weight = weight_of(digest)
                handoff, distance = self._current(digest) or handoff, nearby.distance
                break
        return Found(handoff, distance, handoff.time or 0, weight or "work")

    def _current(self, digest: Digest) -> Item | None:
        if self._is_up_to_date(digest):
            return self._stored(digest)
        built = self._build(digest)
        return self._backend.workspace.handoffs.preview(built.handoff) if built else None

    def _stored(self, digest: Digest) -> Item | None:
        stored = self._backend.workspace.handoffs.of_session(*digest.conversation[:2])
        return stored and self._without_hidden(stored)

    def _without_hidden(self, stored: Item) -> Item:
        if not self._backend.personal.hidden("message"):
            return stored
        told = self._model.with_ids([stored.id], Query("", "project", ("handoff",)))
        if not told:
            return stored
        # A note is no repeat, and is stored again from here.
        details = {**told[0].details, "note": stored.details.get("note", "")}
        return stored._replace(text=told[0].text, details=details)

    def _is_up_to_date(self, digest: Digest) -> bool:
        stored = self._stored(digest)
        if stored is None or (stored.time or 0) < digest.time:
            return False
        if clock.is_ahead(stored.time or 0) and stored.time != digest.time:
            return False
        # It may repeat a message that was hidden since. One that was edited is the person's own text.
        return not (digest.has_gaps and "digest" in stored.details)

    def _to_save(self) -> Digest:
        backend, digest = self._backend, None
        if live := backend.session:
            nothing = Digest(Conversation(live.agent, live.id, str(backend.cwd)))
            return self._digests.of_live(live, str(backend.cwd)) or nothing
        near = (each for each in self._digests.candidates() if each.distance < ELSEWHERE)
        if backend.author != "model":
            digest = last_of(near)
        elif backend.policy.why_closed("message") is None:
            # Over MCP, a model's own conversation can be told only by being the newest.
            digest = next((found.value for found in in_order(near)), None)
        return digest or Digest(Conversation(SHELL, SHELL, None))

    # Storing

    def _has_memory(self) -> bool:
        """Until something is stored, no handoff puts a file into the project."""
        model = self._model
        return model.table.is_open and (model.workspace.exists or model.notes_setup.is_usable)

    def _owing(self) -> Iterator[_Owing]:
        live = self._backend.session
        for listed in unfinished_sessions(self._backend).all():
            agent, session, file, cwd = (
                str(listed.get(name)) for name in ("agent", "session", "file", "cwd")
            )
            version = stamp(Path(file))
            is_live = live is not None and (live.agent, live.id) == (agent, session)
            if version not in ("", listed.get("stamp")) and not is_live:
                yield _Owing(LiveSession(agent, session, file=file), cwd, version)

    def _settle(self, owing: _Owing) -> None:
        """The session may go on or be resumed, so it stays listed."""
        session = owing.session
        digest = self._digests.of_live(session, owing.cwd) if self._has_memory() else None
        if digest and owing.is_scripted:
            digest = digest._replace(is_scripted=True)
        if digest and (built := self._build(digest)):
            self._store(built)
        unfinished_sessions(self._backend).put(
            session.agent,
            session.id,
            file=session.file,
            cwd=owing.cwd,
            stamp=owing.stamp,
            is_scripted=owing.is_scripted,
        )

    def _store(self, built: _Built) -> Item | None:
        handoff = self._backend.workspace.handoffs.put(built.handoff)
        # A withheld database's goal or note must not reach the model by way of pi.md.
        if handoff and built.handoff.agent != SHELL and self._model.table.is_open:
            self._model.at(built.handoff.cwd).notes.log.summarise(built.handoff.session, built.summary)
        return handoff

    # Building

    def _build(self, digest: Digest, note: str = "", *, is_asked_for: bool = False) -> _Built | None:
        """None for a session with nothing to tell, which must not hide the last useful handoff."""
        if not (digest.time or is_asked_for):
            return None
        conversation, short, earlier = digest.conversation, in_short(digest), self._stored(digest)
        time = clock.now() if note or not digest.time else digest.time
        author = self._backend.author if is_asked_for else None
        if earlier:
            if not clock.is_ahead(earlier.time or 0):
                time = max(time, earlier.time or 0)
            note = note or str(earlier.details.get("note", ""))
            if note and not is_asked_for:
                author = earlier.author
        made = self._made_in(
            conversation.session, digest.started or time, clock.LATEST if is_asked_for else time
        )
        plan = self._model.workspace.plans.active()
        has_own_work = digest.has_work or note or any(item.session == conversation.session for item in made)
        if not (has_own_work or (is_asked_for and (plan or made or short.outcome))):
            return None
        if earlier and digest.lacks_start:
            short = _continued(earlier, short)
        text, mentions = short_text(short, note, plan, made)
        cwd = Path(conversation.cwd or self._backend.cwd)
        project = self._backend.at(cwd).project
        details: dict[str, Any] = {
            "note": note,
            "mentions": mentions,
            "digest": {name: part for name, part in short._asdict().items() if part},
            "weight": "work" if note or is_asked_for else weight_of(digest),
            "worktree": _worktree(project),
        }
        handoff = NewHandoff(
            agent=conversation.agent,
            session=conversation.session,
            text=text,
            details=details,
            time=time,
            cwd=cwd,
            branch=conversation.branch or project.branch(),
            author=author,
            is_asked_for=is_asked_for,
        )
        decisions = [
            item for item in made if item.kind == "decision" and item.session == conversation.session
        ]
        summary = SessionUpdate(
            title=conversation.name or short.goal,
            summary=without_heading_marks(short.outcome or short.last_words),
            decisions=[title_of(decision) for decision in decisions],
            files=list(short.files),
            notes=[one_line(note)] if note else [],
        )
        return _Built(handoff, summary)

    def _made_in(self, session: str, started: int, ended: int) -> list[Item]:
        """Also those made meanwhile from a shell or over MCP, which know no session."""
        if not self._has_memory():
            return []
        # A decision has a date but no time.
        earliest = {"decision": started - clock.DAY, "progress": started, "todo": started}
        return [
            item
            for item in self._model.find(Query("", "project", tuple(earliest), limit=_MOST_MADE)).items
            if item.session == session
            or (item.session is None and earliest[item.kind] <= (item.time or 0) <= ended + clock.HOUR)
        ]


def _worktree(project: Project) -> str:
    """Its name; empty for the main checkout."""
    return project.git_dir.name if project.git_dir and project.git_dir != project.common_dir else ""


def _continued(earlier: Item, rest: ShortDigest) -> ShortDigest:
    """An erasure cut off the conversation's start. Its handoff of that time was cleaned, and still tells it."""
    kept = earlier.details.get("digest")
    if not isinstance(kept, dict):
        # It was edited, or the first release stored it.
        label, _, goal = earlier.text.partition("\n")[0].partition(": ")
        kept = {"goal": goal} if label == GOAL else {}
    goal, request = str(kept.get("goal") or rest.goal), rest.request
    if not request and rest.goal != goal:
        request = rest.goal
    return rest._replace(goal=goal, request=request, outcome=rest.outcome or str(kept.get("outcome", "")))
