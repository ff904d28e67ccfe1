"""Writes session files the way pi does."""

import json
import os
import uuid
from pathlib import Path

from earmark import clock

START = clock.parse("2026-03-02T09:00:00Z")


class PiSession:
    """Each call appends one entry, a minute after the last, and returns the entry's id."""

    def __init__(self, cwd, *, time=START, folder=None, session=None, **header):
        self.id = session or str(uuid.uuid4())
        self.time = time
        self.leaf = None
        encoded = "--" + str(cwd).lstrip("/").replace("/", "-") + "--"
        folder = Path(folder or Path.home() / ".pi/agent/sessions" / encoded)
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{clock.to_iso(time).replace(':', '-')}_{self.id}.jsonl"
        timestamp = clock.to_iso(time)
        self.write(dict(type="session", version=3, id=self.id, timestamp=timestamp, cwd=str(cwd), **header))

    def write(self, record):
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"
        with self.path.open("ab") as file:
            file.write(line.encode("utf-8", "backslashreplace"))

    def entry(self, kind, **fields):
        parent, self.leaf = self.leaf, os.urandom(4).hex()
        self.write(
            dict(type=kind, id=self.leaf, parentId=parent, timestamp=clock.to_iso(self.time), **fields)
        )
        return self.leaf

    def say(self, role, content, **fields):
        self.time += clock.MINUTE
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return self.entry("message", message=dict(role=role, content=blocks, timestamp=self.time, **fields))

    def user(self, content):
        return self.say("user", content)

    def assistant(self, content):
        return self.say("assistant", content)

    def name(self, name):
        return self.entry("session_info", name=name)

    def fork(self, cwd):
        """A new session that starts with a copy of every entry."""
        child = PiSession(cwd, time=self.time + clock.MINUTE, parentSession=str(self.path))
        with child.path.open("ab") as file:
            file.write(self.path.read_bytes().partition(b"\n")[2])
        child.leaf = self.leaf
        return child


def conversation(cwd, *texts, **options):
    """A session in which the user and the assistant take turns."""
    session = PiSession(cwd, **options)
    for turn, text in enumerate(texts):
        session.say("assistant" if turn % 2 else "user", text)
    return session
