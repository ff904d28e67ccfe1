"""`earmark hook AGENT`, which an agent runs with the event on standard input.

Whatever goes wrong, it exits with 0 and soon: status 2 would block the user's prompt. So the work is done
by a child process, which can crash or wait for a lock without holding up the agent.

Most events are tool calls for which there is nothing to tell. Until that is known, nothing slow is imported.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import sys
import time

from earmark.errors import Refused, explain
from earmark_agent import tool_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_EVENT_BYTES = 16 * 1024 * 1024
_INPUT_SECONDS = 2.0
_ANSWER_SECONDS = 3.0
# An agent may stop waiting after three.
_SESSION_END_SECONDS = 2.5
# A child that was too slow still finishes its handoff or its indexing, which makes the next hook quick.
_CHILD_SECONDS = 30
_USAGE = "Agents run this with an event on standard input. `earmark install AGENT` sets that up."


def raw_hook(arguments: list[str]) -> NoReturn:
    try:
        if not arguments or arguments[0].startswith("-"):
            raise Refused(_USAGE)
        reply = _ask_child(arguments[0], _read_event())
        if reply:
            print(json.dumps(reply), flush=True)
    except (Exception, KeyboardInterrupt) as error:
        with contextlib.suppress(Exception):
            # An agent may take standard error for the answer if standard output is empty.
            print("{}", flush=True)
            print(f"earmark: {explain(error)}", file=sys.stderr, flush=True)
    # Returning could still fail, on flushing a stream that the agent has closed.
    os._exit(0)


def _read_event() -> dict[str, Any]:
    event = _read_object(0, _INPUT_SECONDS)
    if event is None:
        raise Refused(f"The event is no JSON object of at most {MAX_EVENT_BYTES:,} bytes. {_USAGE}")
    return event


def _ask_child(agent: str, event: dict[str, Any]) -> dict[str, Any]:
    if tool_events.is_of_call(event) and tool_events.is_ruled_out(agent, event):
        return {}
    from earmark_agent.connect import hooks_of

    hooks = hooks_of(agent)
    if hooks.is_idle(event):
        return {}
    is_session_end = event.get("hook_event_name") == hooks.events.end
    seconds = _SESSION_END_SECONDS if is_session_end else _ANSWER_SECONDS
    reading_end, writing_end = os.pipe()
    if os.fork() == 0:
        os.close(reading_end)
        _work(agent, event, writing_end)
    os.close(writing_end)
    reply = _read_object(reading_end, seconds)
    if reply is None:
        raise Refused(f"No answer within {seconds:g} seconds; going on without.")
    if "problem" in reply:
        raise Refused(reply["problem"])
    return reply


def _work(agent: str, event: dict[str, Any], pipe: int) -> NoReturn:
    try:
        import signal

        gc.disable()
        signal.alarm(_CHILD_SECONDS)
        # The agent waits until nothing holds its pipes, and ends the hook's process group as it quits.
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        try:
            from earmark_agent import hooks

            reply = hooks.answer(agent, event)
        except Exception as error:
            reply = {"problem": explain(error)}
        try:
            with open(pipe, "w") as file:
                json.dump(reply, file)
        except BrokenPipeError:
            if reply and "problem" not in reply:
                hooks.note_undelivered(agent, event)
        hooks.catch_up(agent, event)
    finally:
        os._exit(0)


def _read_object(descriptor: int, seconds: float) -> dict[str, Any] | None:
    """Reads until there is a whole JSON object, since the writer may not close its end."""
    deadline = time.monotonic() + seconds
    content = bytearray()
    while len(content) <= MAX_EVENT_BYTES and (seconds := deadline - time.monotonic()) > 0:
        is_ready = select.select([descriptor], [], [], seconds)[0]
        if not is_ready:
            break
        chunk = os.read(descriptor, 1024 * 1024)
        if not chunk:
            break
        content += chunk
        if chunk.rstrip().endswith(b"}"):
            with contextlib.suppress(ValueError, RecursionError):
                return dict(json.loads(content.decode("utf-8-sig", "replace")))
    return None
