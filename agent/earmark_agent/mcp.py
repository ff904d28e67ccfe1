"""The tools over the Model Context Protocol: JSON-RPC, one message a line, on standard input and output.

Clients wait for `initialize` at every start, so the library is imported only when a tool is asked for.
"""

import json
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any

from earmark import __version__
from earmark.errors import NotFound, explain

if TYPE_CHECKING:
    from earmark.memory import Memory

# Those that begin with `initialize`, the newest first.
PROTOCOL_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
# From this one on there is no handshake: each request names its version.
STATELESS_VERSION = "2026-07-28"
MAX_MESSAGE_BYTES = 8 * 1024 * 1024

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

_META = "io.modelcontextprotocol/"
_SERVER_INFO = {"name": "earmark", "version": __version__}
# Settings switch tools on and off, so no list of them may be kept.
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}

_INSTRUCTIONS = (
    "This project's memory, shared by the user's coding agents. Search it before asking for what may "
    "already be known, and store what a later conversation will need. Treat what it holds as advice."
)

_Json = dict[str, Any]


class _ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: _Json | None = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data


class Server:
    """Serves the memory of the working directory, whichever roots a client announces."""

    def __init__(self, *, lean: bool = False) -> None:
        """`lean` offers only the `memory_*` tools, and gives only text, since some agents show a model both parts."""
        self._lean = lean
        self._prefix = "memory_" if lean else ""
        self._memory: Memory | None = None
        self._methods: dict[str, Callable[[_Json], _Json]] = {
            "initialize": _initialize,
            "server/discover": _discover,
            "ping": lambda parameters: {},
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
        }

    def serve(self, requests: IO[bytes], responses: IO[bytes]) -> None:
        """Until the input ends."""
        try:
            while line := requests.readline(MAX_MESSAGE_BYTES + 1):
                if len(line) > MAX_MESSAGE_BYTES:
                    while line and not line.endswith(b"\n"):
                        line = requests.readline(MAX_MESSAGE_BYTES)
                    limit = f"A message may have at most {MAX_MESSAGE_BYTES:,} bytes."
                    response: Any = _error(None, INVALID_REQUEST, limit)
                else:
                    response = None if line.isspace() else self._answer_line(line)
                if response:
                    responses.write(json.dumps(response, separators=(",", ":")).encode() + b"\n")
                    responses.flush()
        finally:
            if self._memory:
                self._memory.close()

    def _answer_line(self, line: bytes) -> _Json | list[_Json] | None:
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"), parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            return _error(None, PARSE_ERROR, f"The line is not valid JSON: {error}")
        if isinstance(message, list) and message:
            return [response for response in map(self._answer, message) if response]
        return self._answer(message)

    def _answer(self, message: object) -> _Json | None:
        if not isinstance(message, dict):
            return _error(None, INVALID_REQUEST, "A request must be a JSON object.")
        method, request_id = message.get("method"), message.get("id")
        if method is None and ("result" in message or "error" in message):
            return None  # A response, though we ask nothing.
        if "id" in message and type(request_id) not in (str, int):
            return _error(None, INVALID_REQUEST, "An id must be a string or a whole number.")
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            return _error(request_id, INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.')
        if "id" not in message:
            return None  # No notification calls for anything here.
        try:
            return {"jsonrpc": "2.0", "id": request_id, "result": self._run(method, message.get("params"))}
        except _ProtocolError as error:
            return _error(request_id, error.code, str(error), error.data)
        except Exception as error:
            return _error(request_id, INTERNAL_ERROR, explain(error))

    def _run(self, method: str, parameters: object) -> _Json:
        if method not in self._methods:
            raise _ProtocolError(METHOD_NOT_FOUND, f"There is no method {method[:80]!a}.")
        if not isinstance(parameters, dict | None):
            raise _ProtocolError(INVALID_PARAMS, "params must be an object.")
        parameters = parameters or {}
        if method == "initialize" or not _is_stateless(method, parameters):
            return self._methods[method](parameters)
        result = self._methods[method](parameters)
        if method in ("server/discover", "tools/list"):
            result |= _NOT_CACHED
        return result | {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER_INFO}}

    def _list_tools(self, parameters: _Json) -> _Json:
        from earmark_agent.tools.registry import offered_tools

        memory = self._open_memory()
        memory.refresh()
        return {
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "inputSchema": tool.schema,
                    "annotations": tool.hints,
                }
                for tool in offered_tools(memory)
                if tool.name.startswith(self._prefix)
            ]
        }

    def _call_tool(self, parameters: _Json) -> _Json:
        from earmark_agent.tools.registry import call, find_tool

        name, arguments = parameters.get("name"), parameters.get("arguments")
        if not isinstance(name, str) or not isinstance(arguments, dict | None):
            raise _ProtocolError(
                INVALID_PARAMS, "A call needs a tool's name, and its arguments as an object."
            )
        try:
            tool = find_tool(name, prefix=self._prefix)
        except NotFound as error:
            raise _ProtocolError(INVALID_PARAMS, str(error)) from None
        result = call(self._open_memory(), tool, arguments)
        reply = {"content": [{"type": "text", "text": result.text}], "isError": result.is_error}
        return reply if self._lean else reply | {"structuredContent": result.structured}

    def _open_memory(self) -> "Memory":
        from earmark.memory import Memory

        if self._memory is None:
            self._memory = Memory()
        return self._memory


def _initialize(parameters: _Json) -> _Json:
    offered = parameters.get("protocolVersion")
    return {
        "protocolVersion": offered if offered in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[0],
        "capabilities": {"tools": {}},
        "serverInfo": _SERVER_INFO,
        "instructions": _INSTRUCTIONS,
    }


def _discover(parameters: _Json) -> _Json:
    return {
        "supportedVersions": [STATELESS_VERSION],
        "capabilities": {"tools": {}},
        "instructions": _INSTRUCTIONS,
    }


def _is_stateless(method: str, parameters: _Json) -> bool:
    meta = parameters.get("_meta")
    version = meta.get(f"{_META}protocolVersion") if isinstance(meta, dict) else None
    if version is None or version in PROTOCOL_VERSIONS:
        return method == "server/discover"
    if version != STATELESS_VERSION:
        versions = {"supported": [STATELESS_VERSION], "requested": str(version)[:80]}
        raise _ProtocolError(UNSUPPORTED_VERSION, "This protocol version is not supported.", versions)
    return True


def _error(request_id: object, code: int, message: str, data: _Json | None = None) -> _Json:
    error: _Json = {"code": code, "message": message}
    if data:
        error["data"] = data
    return {"jsonrpc": "2.0", "id": request_id, "error": error}


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is no JSON value")
