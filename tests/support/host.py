"""Plays the extension's part against the real bridge, so that features are tested without starting pi.

with StandIn(answers=["Yes"]) as pi:
    assert "Cleared" in pi.command("/memory-clear")
"""

import json
import os
import subprocess
import threading
import uuid
from itertools import count
from pathlib import Path

from earmark import clock
from earmark_agent.pi.bridge import Bridge
from earmark_agent.pi.channel import Channel
from earmark_agent.pi.session import PROTOCOL
from support.sessions import PiSession
from support.world import EARMARK


class BridgeError(Exception):
    """What pi would show as an error."""


class StandIn:
    """A started pi session. `transcript` is a PiSession to resume; `keep_file=False` is --no-session.

    `answers` serve the dialogs and screens in turn: part of a label for a select, a bool for a confirm,
    text for an input, any result for a screen, None to cancel, or a function of the dialog's arguments.
    When they run out, dialogs are cancelled.
    """

    def __init__(
        self,
        cwd=None,
        *,
        agent="pi",
        mode="tui",
        reason="startup",
        answers=(),
        other_commands=(),
        other_tools=(),
        transcript=None,
        keep_file=True,
        own_process=False,
    ):
        self.cwd = Path(cwd or Path.cwd())
        self.answers = list(answers)
        # Every (action, arguments) that the bridge asked for.
        self.actions = []
        self.commands, self.tools, self.footer = {}, {}, {}
        self.transcript = transcript or (PiSession(self.cwd, time=clock.now()) if keep_file else None)
        self.id = self.transcript.id if self.transcript else str(uuid.uuid4())
        self.name = None
        lines = self.transcript.path.read_bytes().splitlines()[1:] if self.transcript else []
        self.branch = [json.loads(line) for line in lines]
        self._numbers = count(1)
        self._connect(own_process)
        try:
            others = {"commands": list(other_commands), "tools": list(other_tools)}
            self.call("hello", protocol=PROTOCOL, agent=agent, cwd=str(self.cwd), mode=mode, **others)
            self.call("start", reason=reason)
        except BaseException:
            self.vanish()
            raise

    def _connect(self, own_process):
        if own_process:
            self.process = subprocess.Popen(
                [EARMARK, "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            self._input, self._output, self._join = self.process.stdin, self.process.stdout, self.process.wait
            return
        (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()

        def serve():
            with open(its_input, "rb") as incoming, open(its_output, "wb", buffering=0) as outgoing:
                Bridge(Channel(incoming, outgoing)).serve()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        self._input, self._output, self._join = (
            os.fdopen(our_output, "wb"),
            os.fdopen(our_input, "rb"),
            thread.join,
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.shutdown()

    def command(self, line, *answers):
        """Runs `/name text`, and gives all that it showed. An error is shown too, after "error: "."""
        name, _, text = line.removeprefix("/").partition(" ")
        self.answers += answers
        start = len(self.actions)
        try:
            self.call("command", name=name, text=text)
        except BridgeError as error:
            self.actions.append(("notify", {"text": f"error: {error}", "level": "error"}))
        return "\n".join(
            arguments["text"] for action, arguments in self.actions[start:] if action == "notify"
        )

    def complete(self, line):
        name, _, text = line.removeprefix("/").partition(" ")
        return [item["value"] for item in self.call("complete", name=name, text=text) or []]

    def tool(self, name, /, **arguments):
        """The result as pi gets it: content, details (structured, plus summary) and isError."""
        return self.call("tool", name=name, arguments=arguments)

    def prompt(self, text, answer="OK"):
        """One whole turn. Gives what the model was told: section, message, details and line."""
        told = self.call("prompt", text=text)
        self.say("user", text)
        details = told["details"] | {"line": told["line"]}
        if told["message"]:
            self.add("custom_message", customType="earmark", content=told["message"], details=details)
        elif told["line"]:
            self.add("custom", customType="earmark", data=details)
        self.say("assistant", answer)
        self.call("settled")
        return told

    def say(self, role, content):
        """Adds a message, of text or blocks, to the branch and gives its entry id."""
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        time = max([clock.now(), *(entry["message"]["timestamp"] + 1 for entry in self._messages()[-1:])])
        return self.add("message", message={"role": role, "content": blocks, "timestamp": time})

    def _messages(self):
        return [entry for entry in self.branch if entry["type"] == "message"]

    def add(self, kind, **fields):
        parent = self.branch[-1]["id"] if self.branch else None
        entry = {"type": kind, "id": os.urandom(4).hex(), "parentId": parent}
        self.branch.append(entry | {"timestamp": clock.to_iso(clock.now()), **fields})
        if self.transcript:
            self.transcript.write(self.branch[-1])
        return entry["id"]

    def compact(self, summary="What happened so far.", first_kept=None):
        self.add("compaction", summary=summary, firstKeptEntryId=first_kept or self.branch[-1]["id"])
        self.call("compacted")

    def seen(self, action):
        """The arguments of every notify, status, spin, widget, paste, select, confirm, input or screen."""
        return [arguments for name, arguments in self.actions if name == action]

    def notices(self):
        return "\n".join(notice["text"] for notice in self.seen("notify"))

    def shutdown(self, reason="quit"):
        try:
            if not self._input.closed:
                self.call("shutdown", reason=reason)
        finally:
            self.vanish()

    def vanish(self):
        """As when pi is killed: the bridge's input just ends."""
        try:
            self._input.close()
        finally:
            self._output.close()
            self._join()

    def call(self, call, /, **arguments):
        number = next(self._numbers)
        file = self.transcript and str(self.transcript.path)
        session = {"id": self.id, "name": self.name, "file": file, "kept": 0, "entries": self.branch}
        self.send({"id": number, "call": call, "arguments": arguments, "session": session})
        while (message := self.receive()).get("id") != number:
            if "action" in message:
                self._act(message)
        if "error" in message:
            assert "bug in earmark" not in message["error"], message["error"]
            raise BridgeError(message["error"])
        return message["result"]

    def send(self, message):
        self._input.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self._input.flush()

    def receive(self):
        line = self._output.readline()
        if not line.endswith(b"\n"):
            raise EOFError("the bridge has ended")
        return json.loads(line)

    def _act(self, message):
        action, arguments = message["action"], message["arguments"]
        self.actions.append((action, arguments))
        if action == "offer":
            self.commands |= {command["name"]: command for command in arguments["commands"]}
            self.tools = {tool["name"]: tool for tool in arguments["tools"]}
        elif action == "status":
            self.footer[arguments["key"]] = arguments["text"]
        elif action == "notify":
            assert "bug in earmark" not in arguments["text"], arguments["text"]
        elif "question" in message:
            answer = answer_to(action, arguments, self.answers)
            self.send(
                {
                    "answer": message["question"],
                    "result": {"result": answer} if action == "screen" else answer,
                }
            )


def answer_to(kind, dialog, answers):
    answer = answers.pop(0) if answers else None
    if callable(answer):
        answer = answer(dialog)
    if kind == "select" and isinstance(answer, bool):
        # A confirmation in pi's terminal. Enter alone takes the first option.
        assert dialog["options"] == ["No", "Yes"]
        return dialog["options"][answer]
    if kind != "select" or answer is None or answer in dialog["options"]:
        return answer
    fitting = [option for option in dialog["options"] if answer in option]
    assert fitting, f"{answer!r} is in none of the options of {dialog}"
    return fitting[0]
