"""Writes transcripts the way Claude Code, Codex, Gemini CLI and OpenCode do, and reads them back."""

import json
import sqlite3
import uuid
from pathlib import Path

from earmark import clock
from earmark.history.agents import all_readers
from earmark.system.paths import Paths
from support.sessions import START


def reader_of(agent, *pi_folders):
    readers = all_readers(Paths.of_user(), {"history.folders": []}, pi_folders)
    return next(reader for reader in readers if reader.agent == agent)


def read_all(agent, *pi_folders):
    reader = reader_of(agent, *pi_folders)
    return [reader.read(found.key, "") for found in sorted(reader.discover())]


def read_one(agent):
    (reading,) = read_all(agent)
    return reading


def spoken(reading):
    """Each message as `role: text`, in brackets if it is abandoned."""
    lines = ((f"{message.role}: {message.text}", message.abandoned) for message in reading.messages)
    return [f"[{line}]" if abandoned else line for line, abandoned in lines]


def done(reading):
    """Each action as `status: command` or `edit: file name`, in brackets if it is abandoned."""
    lines = []
    for action in reading.actions:
        line = f"{action.status}: {action.subject}" if action.status else f"edit: {Path(action.subject).name}"
        lines.append(f"[{line}]" if action.abandoned else line)
    return lines


def followed(agent, path):
    """What a follower holds after seeing the file grow line by line."""
    lines, follower = path.read_bytes().splitlines(keepends=True), Follower(agent, path)
    for end in range(1, len(lines) + 1):
        path.write_bytes(b"".join(lines[:end]))
        follower.catch_up()
    return follower


class Follower:
    """Keeps up with a growing transcript the way the index does."""

    def __init__(self, agent, path):
        self.agent, self.key, self.cursor, self.messages = agent, str(path), "", []
        self.actions = {}

    def catch_up(self):
        reading = reader_of(self.agent).read(self.key, self.cursor)
        self.messages = [*(self.messages if reading.appended else ()), *reading.messages]
        earlier = self.actions if reading.appended else {}
        self.actions = earlier | {action.entry: action for action in reading.actions}
        self.cursor = reading.cursor
        return reading


class _Log:
    def __init__(self, path, time):
        self.path, self.time = path, time
        path.parent.mkdir(parents=True, exist_ok=True)

    def tick(self):
        self.time += clock.SECOND
        return clock.to_iso(self.time)

    def write(self, record):
        with self.path.open("a") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")

    def exchange(self, prompt, answer):
        self.user(prompt)
        return self.assistant(answer)


class ClaudeSession(_Log):
    def __init__(self, cwd, *, root=None, file=None, session=None, time=START, **fields):
        self.id, self.leaf = session or str(uuid.uuid4()), None
        self.fields = {
            "isSidechain": False,
            "cwd": str(cwd),
            "sessionId": self.id,
            "gitBranch": "main",
        } | fields
        folder = (root or Path.home() / ".claude") / "projects" / str(cwd).replace("/", "-")
        super().__init__(folder / (file or f"{self.id}.jsonl"), time)

    def entry(self, kind, **fields):
        parent, self.leaf = self.leaf, str(uuid.uuid4())
        record = {"parentUuid": parent, "type": kind} | fields | {"uuid": self.leaf, "timestamp": self.tick()}
        self.write(record | self.fields | fields)
        return self.leaf

    def user(self, content, **fields):
        return self.entry("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, content, reply=None, model="scripted"):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        body = {"id": reply or uuid.uuid4().hex, "model": model, "role": "assistant", "content": blocks}
        return self.entry("assistant", message=body)

    def tool_result(self, output):
        return self.user([{"tool_use_id": "toolu_1", "type": "tool_result", "content": output}])

    def call(self, name, **arguments):
        id_ = f"toolu_{uuid.uuid4().hex}"
        self.assistant([{"type": "tool_use", "id": id_, "name": name, "input": arguments}])
        return id_

    def result(self, call, output, is_error=False, **fields):
        block = {"tool_use_id": call, "type": "tool_result", "content": output, "is_error": is_error}
        return self.user([block], **fields)

    def run(self, command, output="", exit_code=0):
        call = self.call("Bash", command=command)
        return self.result(call, f"Exit code {exit_code}\n{output}" if exit_code else output, bool(exit_code))

    def edit(self, path, old, new):
        return self.result(self.call("Edit", file_path=str(path), old_string=old, new_string=new), "Updated.")


class CodexThread(_Log):
    """`forms` are those in which each message is written, in order: event, item and model."""

    def __init__(
        self, cwd, *, forms=("model", "item"), root=None, thread=None, suffix="", time=START, **header
    ):
        self.id, self.forms = thread or str(uuid.uuid4()), forms
        self.ordinal = header.get("history_base", {}).get("end_ordinal_exclusive", 0)
        name = f"rollout-{clock.to_iso(time)[:19].replace(':', '-')}-{self.id}{suffix}.jsonl"
        super().__init__((root or Path.home() / ".codex") / "sessions/2026/03/02" / name, time)
        began = clock.to_iso(time)
        self.line("session_meta", id=self.id, timestamp=began, cwd=str(cwd), git={"branch": "main"}, **header)

    def line(self, kind, **payload):
        self.write({"timestamp": self.tick(), "ordinal": self.ordinal, "type": kind, "payload": payload})
        self.ordinal += 1

    def say(self, role, text, *forms):
        is_user = role == "user"
        for form in forms or self.forms:
            if form == "event":
                self.line("event_msg", type="user_message" if is_user else "agent_message", message=text)
            elif form == "item":
                content = [{"type": "text" if is_user else "Text", "text": text}]
                item = {"type": "UserMessage" if is_user else "AgentMessage", "content": content}
                self.line("event_msg", type="item_completed", item=item)
            else:
                content = [{"type": "input_text" if is_user else "output_text", "text": text}]
                self.line("response_item", type="message", role=role, content=content)

    def user(self, text):
        self.say("user", text)

    def assistant(self, text):
        self.say("assistant", text)

    def call(self, name, id_=None, **arguments):
        id_ = id_ or f"call_{uuid.uuid4().hex}"
        self.line(
            "response_item", type="function_call", name=name, arguments=json.dumps(arguments), call_id=id_
        )
        return id_

    def result(self, call, output, state=None):
        header = f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess {state}\nOutput:\n" if state else ""
        self.line("response_item", type="function_call_output", call_id=call, output=header + output)

    def run(self, command, output="", exit_code=0):
        self.result(self.call("exec_command", cmd=command), output, f"exited with code {exit_code}")


def spawned_by(thread):
    """The `source` of a CodexThread that is this one's subagent."""
    return {"subagent": {"thread_spawn": {"parent_thread_id": thread.id}}}


class GeminiChat(_Log):
    def __init__(self, cwd, *, root=None, project="app", file=None, time=START, **header):
        self.id, self.said = str(uuid.uuid4()), {}
        self.folder = (root or Path.home()) / ".gemini/tmp" / project
        super().__init__(self.folder / "chats" / (file or f"session-2026-03-02-{self.id[:8]}.jsonl"), time)
        if cwd:
            (self.folder / ".project_root").write_text(str(cwd))
        self.write(dict(sessionId=self.id, projectHash="0" * 64, startTime=clock.to_iso(time), **header))

    def message(self, kind, content, **fields):
        record = {
            "id": str(uuid.uuid4()),
            "timestamp": self.tick(),
            "type": kind,
            "content": content,
        } | fields
        self.said[record["id"]] = record
        self.write(record)
        return record["id"]

    def user(self, *parts, **fields):
        return self.message("user", [{"text": part} for part in parts], **fields)

    def assistant(self, text, **fields):
        return self.message("gemini", text, **fields)


# The agents whose writers have `user`, `assistant` and `exchange`.
LOGS = {"claude": ClaudeSession, "codex": CodexThread, "gemini": GeminiChat}


class OpenCodeDatabase:
    """Has the tables of both generations, as after an upgrade, and stays open like a running OpenCode."""

    def __init__(self, path=None):
        self.path = path or Path.home() / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.connection = sqlite3.connect(self.path, isolation_level=None)
        self.time = START
        session = "(id TEXT PRIMARY KEY, directory, title, parent_id, revert, time_created, time_updated)"
        self.connection.executescript(f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = OFF;
            CREATE TABLE session {session};
            CREATE TABLE session_v2 {session};
            CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, data);
            CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, time_created, data);
            CREATE TABLE account (access_token);
        """)

    def insert(self, table, *row):
        self.connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def session(self, id_, cwd, title="New session - 2026", *, table="session", parent=None):
        self.time += clock.SECOND
        self.insert(table, id_, str(cwd), title, parent, None, self.time, self.time)

    def say_1x(self, session, role, *parts, created=None, **info):
        self.time += clock.SECOND
        id_ = f"msg_{self.time}"
        data = dict(role=role, time={"created": created or self.time}, **info)
        self.insert("message", id_, session, self.time, json.dumps(data))
        for number, part in enumerate(parts):
            block = {"type": "text", "text": part} if isinstance(part, str) else part
            self.insert("part", f"prt_{self.time}_{number}", id_, session, json.dumps(block))
        return id_

    def say_2x(self, session, kind, **data):
        self.time += clock.SECOND
        data = json.dumps({"time": {"created": self.time}} | data)
        self.insert("session_message", f"msg_{self.time}", session, kind, self.time, self.time, data)
