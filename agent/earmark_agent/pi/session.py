"""One pi session: hands each of the extension's calls to the features, the commands or the tools."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from earmark.errors import Cancelled, Refused, explain
from earmark.history.agents import LiveSession, pi_messages, templates_of
from earmark.memory import Memory
from earmark.present.keys import launch_keys
from earmark.text import encodable, one_line
from earmark_agent.pi.commands import Commands
from earmark_agent.pi.feature import Feature, Injection
from earmark_agent.pi.features.registry import FEATURES
from earmark_agent.pi.host import Host, Link, Mode
from earmark_agent.tool_events import call_in
from earmark_agent.tools import registry as tools

# Raise it, here and in session.ts, when an older copy of the extension could no longer follow.
PROTOCOL = 1

# Each call's arguments.
_CALLS: dict[str, dict[str, type]] = {
    "hello": {"protocol": int, "cwd": str, "agent": str, "mode": str, "commands": list, "tools": list},
    "start": {"reason": str},
    "prompt": {"text": str},
    "called": {"event": dict},
    "command": {"name": str, "text": str},
    "complete": {"name": str, "text": str},
    "tool": {"name": str, "arguments": object},
    "settled": {},
    "compacted": {},
    "shutdown": {"reason": str},
}

# For what an older copy of the extension leaves out.
_DEFAULTS = {"agent": "pi"}

_Result = TypeVar("_Result")


class Session:
    _host: Host

    def __init__(self, link: Link) -> None:
        self._link = link
        self._is_open = False
        self._agent = "pi"
        self._why_closed = "The first call must be `hello`."
        self._features: list[Feature] = []
        self._warned: set[str] = set()
        self._offered: dict[str, Any] = {}
        self._session_folder: object = None

    def handle(self, call: object, arguments: object, news: object) -> Any:
        given = _checked(call, arguments)
        if call == "hello":
            return self._hello(news, **given)
        if not self._is_open:
            raise Refused(self._why_closed)
        self._catch_up(news)
        self._host.memory.refresh()
        if call in ("start", "prompt", "command"):
            self._host.memory.finish_interrupted()
        handlers: dict[object, Callable[..., Any]] = {
            "start": self._start,
            "prompt": self._prompt,
            "called": self._called,
            "command": self._command,
            "complete": self._complete,
            "tool": self._tool,
            "settled": self._settled,
            "compacted": self._compacted,
            "shutdown": self._shutdown,
        }
        return handlers[call](**given)

    def cancel_waits(self) -> None:
        """Called from another thread when the session ends, for a save that waits for pi-recall's lock."""
        if self._is_open:
            self._host.memory.cancel_waits()

    def _hello(
        self,
        news: object,
        protocol: int,
        agent: str,
        cwd: str,
        mode: Mode,
        commands: list[str],
        tools: list[str],
    ) -> None:
        if self._is_open:
            raise Refused("This session has begun already.")
        try:
            if protocol != PROTOCOL:
                raise Refused(
                    f"{agent}'s copy of the extension is from another earmark. Run `earmark install {agent}`."
                )
            self._host = Host(Memory(Path(cwd)), self._link, mode, [*map(str, commands)], [*map(str, tools)])
        except Exception as error:
            self._why_closed = explain(error)
            raise
        self._is_open, self._agent = True, agent
        self._catch_up(news)
        self._features = [made for kind in FEATURES if (made := self._guarded(kind, self._host))]
        offers = [self._guarded(feature.commands) or () for feature in self._features]
        self._host.commands = Commands([c for offer in offers for c in offer], self._host.other_commands)
        self._offer()

    def _start(self, reason: str) -> None:
        if self._host.commands.displaced:
            names = ", ".join(f"/{name}" for name in self._host.commands.displaced)
            owner = "Another extension" if self._agent == "pi" else "oh-my-pi or an extension"
            self._host.notify_once(
                f"{owner} has {names}, so earmark leaves that to it. "
                f"earmark's own is still there, as in `/earmark {self._host.commands.displaced[0]}`."
            )
        self._report_problems()
        self._each(lambda feature: feature.on_start(reason))
        self._offer()

    def _prompt(self, text: str) -> dict[str, Any]:
        return _joined(self._each(lambda feature: feature.on_prompt(text)))

    def _called(self, event: dict[str, Any]) -> dict[str, Any] | None:
        call = call_in(event)
        if call is None:
            return None
        return _joined(self._each(lambda feature: feature.on_called(call)))

    def _command(self, name: str, text: str) -> None:
        if shown := self._host.commands.run(name, text):
            self._host.notify(shown)
        if self._is_open:
            self._each(lambda feature: feature.after_command())
            # A command may have changed the settings, and with them the tools.
            self._offer()

    def _complete(self, name: str, text: str) -> list[dict[str, str]] | None:
        return [
            {"value": value, "label": value.split()[-1], "description": one_line(description)}
            for value, description in self._host.commands.complete(name, text)
        ] or None

    def _tool(self, name: str, arguments: object) -> dict[str, Any]:
        tool = tools.find_tool(name)
        self._each(lambda feature: feature.before_tool(name))
        result = tools.call(self._host.memory, tool, arguments)
        self._each(lambda feature: feature.after_tool(name, result))
        return {
            "content": [{"type": "text", "text": result.text}],
            "details": {**result.structured, "summary": result.summary},
            "isError": result.is_error,
        }

    def _settled(self) -> None:
        self._each(lambda feature: feature.on_settled())
        self._report_problems()

    def _compacted(self) -> None:
        self._each(lambda feature: feature.on_compacted())

    def _shutdown(self, reason: str) -> None:
        self._each(lambda feature: feature.on_shutdown(reason))
        self._is_open, self._why_closed = False, "This session has ended."
        self._host.memory.close()

    def _offer(self) -> None:
        """Tells the extension which keys, commands and tools to register, if that has changed."""
        offered = []
        # oh-my-pi shows its model no tools that are registered this late, so there they come by MCP.
        if self._agent == "pi":
            offered = self._guarded(tools.offered_tools, self._host.memory) or []
        offer = {
            "keys": launch_keys(self._host.memory.settings["picker.keys"]),
            "commands": [command.declaration for command in self._host.commands.free],
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                    "annotations": tool.hints,
                }
                for tool in offered
                if tool.name not in self._host.other_tools
            ],
        }
        if offer != self._offered:
            self._offered = offer
            self._link.tell("offer", **offer)

    def _catch_up(self, news: object) -> None:
        """The extension says how much of the known branch stays, and what follows it."""
        if not isinstance(news, dict):
            return
        host = self._host
        session, name, file, folder = (_text(news.get(key)) for key in ("id", "name", "file", "folder"))
        kept, entries = news.get("kept"), news.get("entries")
        if not (session and isinstance(kept, int) and isinstance(entries, list)):
            raise Refused("`session` needs an `id`, the number `kept` and a list of `entries`.")
        added = [entry for entry in entries if isinstance(entry, dict)]
        only_grew, known = kept == len(host.branch), host.memory.session or LiveSession(self._agent, "")
        # The library keeps what it has derived from a session for as long as that stays the same object.
        if only_grew and not added and (known.id, known.name, known.file) == (session, name, file):
            return
        # A new list, as a call that waits for a dialog may be going through the old one.
        host.branch = host.branch[:kept] + added
        earlier = (known.messages or ()) if only_grew else ()
        templates = templates_of(host.memory.paths, self._agent, str(host.memory.cwd))
        messages = [*earlier, *pi_messages(added if only_grew else host.branch, templates)]
        host.memory.session = LiveSession(self._agent, session, name, messages, file=file)
        if self._agent == "pi" and file and folder and folder != self._session_folder:
            self._session_folder = folder
            self._guarded(host.memory.note_session_folder, Path(folder))

    def _report_problems(self) -> None:
        for problem in self._host.memory.problems():
            self._warn(problem)

    def _each(self, event: Callable[[Feature], _Result | None]) -> list[_Result]:
        # The session can end while one feature waits for a dialog.
        results = (self._guarded(event, feature) for feature in self._features if self._is_open)
        return [result for result in results if result is not None]

    def _guarded(self, work: Callable[..., _Result], *arguments: Any) -> _Result | None:
        try:
            return work(*arguments)
        except Cancelled:
            return None
        except Exception as error:
            self._warn(explain(error))
            return None

    def _warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            self._host.notify(f"earmark: {problem}", "warning")


def _joined(parts: list[Injection]) -> dict[str, Any]:
    return {
        "section": encodable("\n\n".join(part.section for part in parts if part.section)),
        "message": encodable("\n\n".join(part.message for part in parts if part.message)),
        "details": {key: value for part in parts for key, value in (part.details or {}).items()},
        "line": one_line(" · ".join(part.line for part in parts if part.line)),
    }


def _checked(call: object, arguments: object) -> dict[str, Any]:
    if not isinstance(call, str) or call not in _CALLS:
        raise Refused(f"`call` must be one of: {', '.join(_CALLS)}.")
    given = _DEFAULTS | (arguments if isinstance(arguments, dict) else {})
    for name, kind in _CALLS[call].items():
        if not isinstance(given.get(name), kind):
            raise Refused(f"`{call}` needs the argument `{name}`, of type {kind.__name__}.")
    return {name: given.get(name) for name in _CALLS[call]}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
