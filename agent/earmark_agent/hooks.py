"""Answering an agent's hooks: the briefing, recall for each prompt and tool call, and the handoff."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from earmark.errors import Refused
from earmark.history.agents import LiveSession, transcript_key
from earmark.memory import Memory
from earmark.system import Paths
from earmark_agent.connect import Hooks, hooks_of
from earmark_agent.tool_events import call_in, cues_of

if TYPE_CHECKING:
    from earmark.memory import HookSession


class _Event(NamedTuple):
    """What an agent sent. A field that is missing, or is no text, is empty."""

    agent: str
    name: str
    session: str
    transcript: str
    cwd: str
    # Why the session starts, such as `startup` or `resume`.
    source: str
    prompt: str
    prompt_id: str


def answer(agent: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The hook's output, which is empty when there is nothing to tell."""
    hooks, event = hooks_of(agent), _parse(agent, fields)
    text = ""
    with _opened(hooks, event) as session:
        has_lost_context = hooks.loss_marks and session.has_lost_context(hooks.loss_marks)
        has_forgotten = has_lost_context or (hooks.forgets_on_resume and event.source == "resume")
        if has_forgotten:
            # The next prompt then brings the briefing again.
            session.compacted()
        if event.name == hooks.events.prompt:
            text = _recall(hooks, event, session)
        elif event.name in hooks.events.of_calls:
            if call := call_in(fields):
                text = session.called(call, cues_of(agent, fields), event.prompt_id)
        elif event.name == hooks.events.end:
            session.end()
        elif not has_forgotten:
            text = session.start("startup" if event.source == hooks.new_source else event.source)
            session.list_cues(cues_of(agent, fields))
    return hooks.reply(event.name, text) if text else {}


def _recall(hooks: Hooks, event: _Event, session: "HookSession") -> str:
    typed = hooks.typed_prompt(event.prompt)
    if event.prompt.strip() and not typed:
        return ""  # A notice of the agent's own.
    if hooks.taken_back:
        session.forget_taken_back(hooks.taken_back, event.prompt)
    return session.prompt(typed, event.prompt_id)


def note_undelivered(agent: str, fields: Mapping[str, Any]) -> None:
    """The answer came too late for the agent, so later prompts must not count on it."""
    with _opened(hooks_of(agent), _parse(agent, fields)) as session:
        session.compacted()


def catch_up(agent: str, fields: Mapping[str, Any]) -> None:
    """After the answer, when nobody waits: the vectors that search by meaning lacks."""
    event = _parse(agent, fields)
    if Paths.of_user().has_meaning and event.name == hooks_of(agent).events.prompt:
        with Memory(event.cwd) as memory:
            memory.search.add_vectors("project")


def _parse(agent: str, fields: Mapping[str, Any]) -> _Event:
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    if subagent := texts.get("agent_id"):
        # It has its parent's session id, but a context of its own, and leaves no handoff.
        texts |= {"session_id": subagent, "transcript_path": ""}
    return _Event(
        agent=agent,
        name=texts.get("hook_event_name", ""),
        session=texts.get("session_id", ""),
        transcript=texts.get("transcript_path", ""),
        cwd=texts.get("cwd") or ".",
        source=texts.get("source") or "startup",
        prompt=hooks_of(agent).prompt_in(texts),
        prompt_id=texts.get("prompt_id", ""),
    )


@contextlib.contextmanager
def _opened(hooks: Hooks, event: _Event) -> Iterator["HookSession"]:
    if event.name not in hooks.events.names or not event.session:
        raise Refused(f"This is no hook event of {event.agent!r}. `earmark install AGENT` sets up the hooks.")
    if not os.path.isdir(event.cwd):
        raise Refused(f"The session's directory {event.cwd!r} does not exist, so it has no memory.")
    began_in = os.environ.get(hooks.start_directory_variable or "", "")
    live = LiveSession(event.agent, event.session, file=event.transcript or None)
    if not hooks.names_transcript:
        live = live._replace(file=transcript_key(Paths.of_user(), event.agent, event.session))
    with Memory.of_session(
        live, Path(event.cwd), Path(began_in) if os.path.isdir(began_in) else None
    ) as memory:
        yield memory.hook_session(hooks.limit, hooks.weigh)
