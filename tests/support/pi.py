"""Real pi with earmark installed: offline, in the scratch home, talking to a scripted model.

with RealPi() as pi:
    pi.model.will_say("Use WAL.")
    rpc = pi.rpc()
    rpc.prompt("Which journal mode?")
    assert "journal mode" in pi.model.heard()
"""

import json
import os
import queue
import subprocess
import tempfile
import threading
from pathlib import Path

from earmark.system.paths import Paths
from earmark_agent.connect import installer
from earmark_agent.connect.pi import WAIT_SECONDS
from earmark_agent.connect.plan import apply
from support.host import answer_to
from support.model import Model
from support.terminal import Terminal
from support.world import home_variables, node_program

MODEL_NAME = "scripted"
DEADLINE_SECONDS = 90


class RealPi:
    def __init__(self, *, install=True, home=None, under_bun=False):
        self.home = home or Path.home()
        self.program = node_program("pi")
        self._command = [node_program("bun"), self.program] if under_bun else [self.program]
        self.model = Model()
        self.agent = self.home / ".pi/agent"
        self.extension = self.agent / "extensions/earmark"
        self._started = []
        provider = {"baseUrl": self.model.url, "api": "openai-completions", "apiKey": "none"}
        self._write("models.json", providers={"mock": provider | {"models": [{"id": MODEL_NAME}]}})
        self._write(
            "settings.json",
            defaultProvider="mock",
            defaultModel=MODEL_NAME,
            retry={"enabled": False},
            compaction={"keepRecentTokens": 20},
            quietStartup=True,
            radiusIntroShown=True,
        )
        if install:
            for change in installer.plan(Paths.inside(self.home), "pi", adding=True).pending:
                apply(change)
            self.be_patient()

    def _write(self, name, **content):
        self.agent.mkdir(parents=True, exist_ok=True)
        (self.agent / name).write_text(json.dumps(content))

    def be_patient(self, **seconds):
        """On a loaded machine, the extension must not give up on earmark as soon as it would for a user."""
        waits = dict.fromkeys(WAIT_SECONDS, DEADLINE_SECONDS) | seconds
        self.reconfigure(waitSeconds=waits)

    def reconfigure(self, **changes):
        file = self.extension / "earmark.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | changes))

    def add_extension(self, name, source):
        """Extensions load in the order of their names."""
        (self.agent / "extensions").mkdir(exist_ok=True)
        (self.agent / f"extensions/{name}.ts").write_text(source)

    def environment(self):
        return {
            **home_variables(self.home),
            "PATH": f"{self.program.parent}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TZ": "UTC",
            "PI_OFFLINE": "1",
            "PI_CODING_AGENT_DIR": str(self.agent),
        }

    def print(self, *arguments, cwd=None, status=0):
        """Runs `pi -p ARGUMENTS` to its end."""
        done = subprocess.run(
            [*self._command, "-p", *map(str, arguments)],
            cwd=cwd,
            env=self.environment(),
            input="",
            capture_output=True,
            text=True,
            timeout=DEADLINE_SECONDS,
        )
        assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        assert "bug in earmark" not in done.stderr, done.stderr
        return done

    def rpc(self, *arguments, cwd=None, answers=()):
        command = [*self._command, "--mode", "rpc", *map(str, arguments)]
        self._started.append(Rpc(command, cwd, self.environment(), answers))
        return self._started[-1]

    def tui(self, *arguments, **options):
        """A Terminal with pi in it, ready for keys."""
        terminal = Tui([*self._command, *arguments], env=self.environment(), **options)
        self._started.append(terminal)
        terminal.wait(terminal.has_started, "pi to start")
        return terminal

    def session_files(self):
        return sorted(self.agent.glob("sessions/*/*.jsonl"))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for program in self._started:
            program.close()
        self.model.close()


class Tui(Terminal):
    def is_on_main_screen(self):
        self.read()
        return self.raw.rfind(b"\x1b[?1049l") >= self.raw.rfind(b"\x1b[?1049h")

    def has_started(self):
        """pi sets the terminal's title once its extensions have had `session_start`."""
        return b"\x1b]0;" in self.raw

    def submit(self, line):
        """Pasted, so that no completion list opens and takes the Enter."""
        self.paste(line)
        self.press("enter")

    def quit(self):
        self.submit("/quit")
        assert self.wait_exit() == 0, self.text()


class Rpc:
    """`answers` serve the dialogs in turn, as for support.host.StandIn."""

    def __init__(self, command, cwd, environment, answers):
        self.answers = list(answers)
        self.events = []
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self.process = subprocess.Popen(command, cwd=cwd, env=environment, **pipes)
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put(None)

    def send(self, kind, **fields):
        self.process.stdin.write(json.dumps({"type": kind, **fields}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, kind, **fields):
        """Any command of pi's RPC protocol, such as new_session, compact or get_commands; gives its data."""
        self.send(kind, **fields)
        response = self.wait(lambda event: event["type"] == "response" and event["command"] == kind)
        assert response["success"], response
        return response.get("data")

    def prompt(self, text):
        """Returns when the agent has settled."""
        self.request("prompt", message=text)
        self.wait(lambda event: event["type"] == "agent_settled")

    def command(self, line, *answers):
        """Runs a slash command, and gives all that it showed."""
        self.answers += answers
        start = len(self.seen("notify"))
        assert self.request("prompt", message=line)["disposition"] == "handled", f"{line} went to the model"
        return "\n".join(notice["message"] for notice in self.seen("notify")[start:])

    def seen(self, method):
        """Each request so far for notify, select, confirm, setStatus, setWidget or set_editor_text."""
        return [event for event in self.events if event.get("method") == method]

    def wait(self, wanted, *, answering=True):
        while True:
            line = self._lines.get(timeout=DEADLINE_SECONDS)
            assert line, f"pi has ended: {self.stderr()}"
            self.events.append(event := json.loads(line))
            assert event["type"] != "extension_error" and b"bug in earmark" not in line, event
            if answering and event.get("method") in ("select", "confirm", "input", "editor"):
                self._answer(event)
            if wanted(event):
                return event

    def _answer(self, dialog):
        answer = answer_to(dialog["method"], dialog, self.answers)
        if answer is None:
            fields = {"cancelled": True}
        elif isinstance(answer, bool):
            fields = {"confirmed": answer}
        else:
            fields = {"value": answer}
        self.send("extension_ui_response", id=dialog["id"], **fields)

    def stderr(self):
        self._errors.seek(0)
        return self._errors.read().decode()

    def quit(self):
        self.process.stdin.close()
        assert self.process.wait(DEADLINE_SECONDS) == 0, self.stderr()

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self._errors.close()
