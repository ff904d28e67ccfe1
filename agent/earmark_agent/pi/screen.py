"""The exchange with the process that shows a screen of our TUI on pi's terminal.

It starts before it is needed and says {"ready": true}. Then it gets one request, says that it has `taken` it,
shows the screen, answers {"result"} or {"error"}, and exits. The extension adds `typed`, `deleteKeys` and
`canSwitch` to the request.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from earmark.errors import Refused, explain
from earmark.history.agents import LiveSession, Message
from earmark.memory import Memory
from earmark.system import stamp
from earmark_agent.pi.channel import Channel, point_standard_streams_at

Screen = Callable[[Memory, dict[str, Any]], Any]


def make_request(memory: Memory, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    live = memory.session or LiveSession("pi", "")
    session: dict[str, Any] = {"agent": live.agent, "id": live.id, "name": live.name, "file": live.file}
    session["messages"] = live.messages or []
    session["file_stamp"] = live.file and stamp(Path(live.file))
    state = {"cwd": str(memory.cwd), "session": session, "leave_notes": memory.notes_setup.left_to_original}
    return {"screen": name, "arguments": arguments, **state}


def read_result(answer: dict[str, Any]) -> Any:
    if "error" in answer:
        raise Refused(answer["error"])
    return answer["result"]


def serve(channel: Channel, screens: Mapping[str, Screen]) -> None:
    """Each screen gets the whole request."""
    channel.send({"ready": True})
    request = next(iter(channel), None)
    if request is None:
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    answered = threading.Event()
    threading.Thread(target=_end_with_pi, args=(channel, answered), daemon=True).start()
    # pi gets its terminal back without waiting for the stores to close.
    with contextlib.ExitStack() as later:
        try:
            memory = later.enter_context(contextlib.closing(_memory_of(request)))
            point_standard_streams_at("/dev/tty")
            # An older copy of the extension takes any message without `ready` for the answer.
            channel.send({"ready": True, "taken": True})
            answer = {"result": screens[request["screen"]](memory, request)}
        except (KeyboardInterrupt, SystemExit):
            answer = {"result": None}
        except Exception as error:
            answer = {"error": explain(error)}
        answered.set()
        channel.send(answer)


def _memory_of(request: dict[str, Any]) -> Memory:
    live = request["session"]
    messages = [Message.from_json(fields) for fields in live["messages"]]
    agent = live.get("agent", "pi")
    session = LiveSession(agent, live["id"], live["name"], messages, live["file"], live.get("file_stamp"))
    memory = Memory(request["cwd"], session=session)
    memory.notes_setup.left_to_original = request["leave_notes"]
    return memory


def _end_with_pi(channel: Channel, answered: threading.Event) -> None:
    """If pi is killed, the screen must not stay behind and fight the shell for the terminal."""
    channel.wait_for_end()
    if not answered.is_set():
        os.kill(os.getpid(), signal.SIGTERM)
