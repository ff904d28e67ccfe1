"""A scripted language model on loopback, speaking OpenAI's streaming chat protocol."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count


class Model:
    """Gives the scripted replies in order, then "OK". `requests` holds each request's body."""

    def __init__(self):
        self.requests = []
        # Clear it to make replies wait.
        self.may_reply = threading.Event()
        self.may_reply.set()
        self._replies = []
        self._call_numbers = count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def will_say(self, *texts):
        self._replies += [{"content": text} for text in texts]

    def will_call(self, tool, /, **arguments):
        """One reply that calls one tool. pi then asks again, with the result."""
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {
            "index": 0,
            "id": f"call_{next(self._call_numbers)}",
            "type": "function",
            "function": function,
        }
        self._replies.append({"tool_calls": [call]})

    def texts(self, role=None, request=-1):
        """What one request holds, message by message. Roles: system, user, assistant and tool."""
        messages = self.requests[request]["messages"]
        wanted = (role, "developer") if role == "system" else (role,)
        return [_text(message) for message in messages if role is None or message["role"] in wanted]

    def heard(self, request=-1):
        return "\n".join(self.texts(request=request))

    def tool_names(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", [])]

    def reply_to(self, request):
        self.requests.append(request)
        self.may_reply.wait()
        return self._replies.pop(0) if self._replies else {"content": "OK"}

    def close(self):
        self.may_reply.set()
        self._server.shutdown()
        self._server.server_close()


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        delta = self.server.model.reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        finish = "tool_calls" if "tool_calls" in delta else "stop"
        choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": finish}]
        events = [*(json.dumps({"choices": [choice]}) for choice in choices), "[DONE]"]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {event}\n\n" for event in events).encode())

    def log_message(self, *arguments):
        pass
