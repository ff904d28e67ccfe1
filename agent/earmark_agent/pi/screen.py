"""The exchange with the process that shows a screen of our TUI on pi's terminal.

It starts before it is needed and says {"ready": true}. Then it gets one request, shows the screen, answers
{"result"} or {"error"}, and exits. The extension adds `typed` and `deleteKeys` to the request.
"""

import signal
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from earmark.errors import Refused, explain
from earmark.history.model import LiveSession, Message
from earmark.memory import Memory
from earmark_agent.pi.channel import Channel, point_standard_streams_at

Screen = Callable[[Memory, dict[str, Any]], Any]


def make_request(memory: Memory, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return {"screen": name, "arguments": arguments, "cwd": str(memory.cwd), "session": memory.session}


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
    try:
        agent, session, name, messages = request["session"]
        live = LiveSession(agent, session, name, [Message(*fields) for fields in messages])
        point_standard_streams_at("/dev/tty")
        with Memory(Path(request["cwd"]), session=live) as memory:
            # Answered before closing, so that pi need not wait for that.
            channel.send({"result": screens[request["screen"]](memory, request)})
    except (KeyboardInterrupt, SystemExit):
        channel.send({"result": None})
    except Exception as error:
        channel.send({"error": explain(error)})
