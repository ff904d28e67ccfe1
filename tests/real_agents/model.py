"""A scripted model on loopback, in the four protocols that the agents speak."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# The network namespace is the scenario's own, so the port is always free.
PORT = 8765
URL = f"http://127.0.0.1:{PORT}"


class Call(NamedTuple):
    tool: str
    # Text for a tool that takes free text.
    arguments: dict | str
    # Only the Responses protocol has them.
    namespace: str | None = None


class Model:
    """Answers requests that offer tools from the script, and others, such as for a title, with a word.

    A reply in the script is a text, a `Call`, or a function that makes one from the request's text.
    """

    def __init__(self, log):
        self.script = []
        # The text of each request that offered tools.
        self.heard = []
        self._log = log
        server = ThreadingHTTPServer(("127.0.0.1", PORT), _Handler)
        server.model = self
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def reply_to(self, request):
        with self._log.open("a") as log:
            print(json.dumps(request), file=log)
        if not request.get("tools"):
            return "Untitled"
        self.heard.append("\n".join(_strings(request)))
        reply = self.script.pop(0) if self.script else "OK"
        return reply(self.heard[-1]) if callable(reply) else reply


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for member in value:
            yield from _strings(member)


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def _chat_completions(reply):
    delta, finish = {"content": reply}, "stop"
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    head = {"id": _new_id("chat"), "object": "chat.completion.chunk", "model": "scripted", "created": 1}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return [
        head | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def _messages(reply):
    block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": reply.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(reply):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    if isinstance(reply, Call):
        item = {"name": reply.tool, "namespace": reply.namespace, "call_id": _new_id("call")}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    response = {"id": _new_id("resp")}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item | {"id": _new_id("item")}},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _generate_content(reply):
    part = {"text": reply}
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return [{"candidates": [candidate], "usageMetadata": usage}]


# By the end of the request's path. All are streams of events.
_PROTOCOLS = {
    "/chat/completions": _chat_completions,
    "/messages": _messages,
    "/responses": _responses,
    ":streamGenerateContent": _generate_content,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        protocol = next((events for end, events in _PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            self.send_error(404)
            return
        events = protocol(self.server.model.reply_to(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            if "type" in event:
                self.wfile.write(f"event: {event['type']}\n".encode())
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f"data: {data}\n\n".encode())

    def log_message(self, *arguments):
        pass
