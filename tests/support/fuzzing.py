"""For each of our parsers: a function that takes any bytes and checks what must hold, and seeds to start from.

`tests/faults/fuzz.py` drives them with atheris; `tests/faults/test_fuzz_findings.py` replays what it found.
"""

import contextlib
import io
import json
import os
import re
import shutil
from pathlib import Path

from earmark import clock
from earmark.errors import Cancelled, EarmarkError, Refused, StoreError, explain
from earmark.item import ROLES
from earmark.memory import Memory
from earmark.operations.quoting import quote
from earmark.search.query import Query
from earmark.text.marks import excerpt, match_spans
from earmark_agent.mcp import Server
from earmark_agent.pi.channel import Channel
from earmark_agent.pi.session import PROTOCOL, Session
from earmark_agent.tools.registry import all_tools
from support.filled_project import fill_project, item
from support.recorded import recorded
from support.sessions import conversation
from support.transcripts import LOGS, reader_of

BUG = "bug in earmark"
UNFORESEEN = "zebra crossing"


class NotesFile:
    def __init__(self, project):
        fill_project(project)
        memory = Memory(project)
        self._notes = memory.notes
        self._path = project / "pi.md"
        self.seeds = [self._path.read_bytes()]

    def __call__(self, data):
        self._path.write_bytes(data)
        try:
            before = self._notes.items()
        except StoreError:
            return
        json.dumps([entry.to_json() for entry in before])
        kind = ("decision", "gotcha", "todo", "note")[len(data) % 4]
        try:
            added = self._notes.add(kind, UNFORESEEN)
        except EarmarkError:
            assert self._path.read_bytes() == data
            return
        after = {entry.id: entry.text.split() for entry in self._notes.items()}
        assert UNFORESEEN in " ".join(after[added.id])
        assert all(after.get(entry.id) == entry.text.split() for entry in before if entry.id != added.id)
        remaining = iter(_lines(self._path.read_bytes()))
        assert all(line in remaining for line in _lines(data)) or b"\0" in data


def _lines(content):
    """All but the blank ones and the value of `lastUpdated`, which every write replaces."""
    lines = re.sub(
        rb"lastUpdated.*(\s*\n([ \t]|- ).*)*", b"", content.removeprefix(b"\xef\xbb\xbf")
    ).splitlines()
    return [line.strip() for line in lines if line.decode(errors="replace").strip()]


class SavedFile:
    def __init__(self, project):
        fill_project(project)
        self._memory = Memory(project)
        self._message = item(self._memory, "Sixty slots")
        self.seeds = [self._memory.backend.saved.path.read_bytes()]

    def __call__(self, data):
        store = self._memory.backend.saved
        store.path.write_bytes(data)
        before = store.load()
        for found in self._memory.search.find(Query("", "all", ("saved",))).items:
            quote([found]), json.dumps(found.to_json())
        try:
            store.add(self._message, "new-entry")
        except (StoreError, Refused):
            assert store.path.read_bytes() == data
        else:
            assert [line.raw for line in store.load().lines[:-1]] == [line.raw for line in before.lines]


class Transcripts:
    """One agent's reader. Reading a file as it grows must miss nothing that reading it whole gives."""

    def __init__(self, project, agent):
        if agent == "pi":
            seed = conversation(project, "Which queue?", "A ring.")
            seed.name("Queues")
            self.path = seed.path
        elif agent in ("copilot", "qwen"):
            self.path = recorded(f"{agent}-scripted", project)
        else:
            seed = LOGS[agent](project)
            seed.exchange("Which queue?", "A ring.")
            self.path = seed.path
        self._agent = agent
        self.seeds = [self.path.read_bytes()]

    def __call__(self, data):
        reader, key = reader_of(self._agent), str(self.path)
        middle = data.rfind(b"\n", 0, len(data) // 2) + 1
        self.path.write_bytes(data[:middle])
        # A message that names no time takes the file's.
        os.utime(self.path, (1, 1))
        first = reader.read(key, "")
        with self.path.open("ab") as file:
            file.write(data[middle:])
        os.utime(self.path, (1, 1))
        rest, whole = reader.read(key, first.cursor), reader.read(key, "")
        followed = [*(first.messages if rest.appended else ()), *rest.messages]
        assert {said.text for said in followed} >= {said.text for said in whole.messages}
        for said in whole.messages:
            assert said.role in ROLES and isinstance(said.entry, str) and isinstance(said.text, str)
            assert type(said.time) is int and 0 <= said.time <= clock.LATEST
        assert all(isinstance(field, str | None) for field in whole.conversation or ())


class OpenCodeFiles:
    """Three lines: a session, a message and a part, which the database's rows hold in the same form."""

    def __init__(self, project):
        storage = Path.home() / ".local/share/opencode/storage"
        self._paths = [storage / name for name in ("session/p/s.json", "message/s/m.json", "part/m/p.json")]
        for path in self._paths:
            path.parent.mkdir(parents=True)
        records = [
            {"id": "s", "directory": str(project), "title": "Queues", "time": {"created": 1}, "revert": {}},
            {"id": "m", "role": "user", "time": {"created": 2}},
            {"type": "text", "text": "Which queue?"},
        ]
        self.seeds = [_json_lines(records)]

    def __call__(self, data):
        for path, line in zip(self._paths, [*data.split(b"\n"), b"", b""], strict=False):
            path.write_bytes(line)
        with contextlib.suppress(OSError):
            for said in reader_of("opencode").read(str(self._paths[0]), "").messages:
                assert said.role in ROLES and type(said.time) is int


class Indexing:
    """From a pi session file to the quote. Whatever that file holds, a sound one beside it is found."""

    def __init__(self, project):
        conversation(project, UNFORESEEN)
        transcripts = Transcripts(project, "pi")
        self._memory, self._path, self.seeds = Memory(project), transcripts.path, transcripts.seeds

    def __call__(self, data):
        self._path.write_bytes(data)
        found = self._memory.search.find(Query("", "all", limit=1000)).items
        assert UNFORESEEN in [message.text for message in found]
        quote(found), json.dumps([message.to_json() for message in found])
        self._memory.search.conversations(Query("", "all"))


class Queries:
    seeds = (
        b'port "ring buffer" !friday',
        b"kind:fact,saved role:user since:2w before:2030-01-02 dir:~/app tag:x",
    )

    def __init__(self, project):
        fill_project(project)
        conversation(project, "C++ a->b getUserName café 明天更新数据库配置 100% a_b", time=clock.now())
        self._search = Memory(project).search

    def __call__(self, data):
        query = Query(data.decode(errors="surrogateescape"), "all", limit=100)
        self._search.ask(query)
        try:
            results = self._search.find(query)
        except Refused as refusal:
            assert "too long" in str(refusal)
            return
        assert len(results.items) == self._search.count(query)
        for found in results.items:
            assert len(excerpt(found.text, results.marks, 30)) <= 30
            assert all(
                0 <= start < end <= len(found.text) for start, end in match_spans(found.text, results.marks)
            )


class _Door:
    def __init__(self, project):
        self._project = project

    def _empty_the_stores(self):
        shutil.rmtree(self._project / ".pi", ignore_errors=True)
        (self._project / "pi.md").unlink(missing_ok=True)

    @staticmethod
    def _tool_calls():
        examples = {"string": "the port", "integer": 2, "number": 2, "boolean": True, "array": ["a"]}
        for name, tool in all_tools().items():
            rules = tool.properties.items()
            choices = max((rule.get("enum", [None]) for _, rule in rules), key=len, default=[None])
            for turn in range(len(choices)):
                given = {key: rule.get("enum") or [examples[rule["type"]]] for key, rule in rules}
                yield {
                    "name": name,
                    "arguments": {key: some[turn % len(some)] for key, some in given.items()},
                }


class McpInput(_Door):
    @property
    def seeds(self):
        calls = [("initialize", {"protocolVersion": "2025-11-25"}), ("tools/list", {})]
        calls += [("tools/call", call) for call in self._tool_calls()]
        return [
            _json_lines([{"jsonrpc": "2.0", "id": 1, "method": m, "params": given}]) for m, given in calls
        ]

    def __call__(self, data):
        self._empty_the_stores()
        output = io.BytesIO()
        Server().serve(io.BytesIO(data + b'\n{"jsonrpc":"2.0","id":"last","method":"ping"}\n'), output)
        assert BUG.encode() not in output.getvalue(), output.getvalue()
        assert json.loads(output.getvalue().splitlines()[-1])["id"] == "last"


class BridgeInput(_Door):
    @property
    def seeds(self):
        call = {"type": "toolCall", "id": "c", "name": "edit", "arguments": {"path": "a.py"}}
        said = [
            ("user", "Where were we with the port?"),
            ("assistant", [{"type": "text", "text": "At 80."}, call]),
        ]
        entries = [
            *(
                {"type": "message", "id": role, "message": {"role": role, "content": c, "timestamp": 1}}
                for role, c in said
            ),
            {
                "type": "custom_message",
                "id": "e",
                "customType": "earmark",
                "content": "",
                "details": {"line": ""},
            },
            {"type": "compaction", "id": "f", "summary": "Ports.", "firstKeptEntryId": "assistant"},
        ]
        news = {"id": "session", "name": "Ports", "file": None, "kept": 0, "entries": entries}
        calls = [("prompt", {"text": "where were we?"}), ("settled", {}), ("compacted", {})]
        calls += [("tool", call) for call in self._tool_calls()]
        for name in self._open().commands:
            calls += [(kind, {"name": name, "text": "list the port"}) for kind in ("command", "complete")]
        return [_json_lines([{"call": kind, "arguments": given, "session": news}]) for kind, given in calls]

    def _open(self):
        link = _SilentPi()
        link.session = Session(link)
        hello = {"protocol": PROTOCOL, "cwd": str(self._project), "mode": "rpc", "commands": [], "tools": []}
        link.session.handle("hello", hello, {"id": "session", "kept": 0, "entries": []})
        return link

    def __call__(self, data):
        self._empty_the_stores()
        session = self._open().session
        for message in [
            *Channel(io.BytesIO(data), io.BytesIO()),
            {"call": "shutdown", "arguments": {"reason": "quit"}},
        ]:
            try:
                answer = json.dumps(session.handle(*map(message.get, ("call", "arguments", "session"))))
            except (EarmarkError, OSError) as error:
                answer = explain(error)
            assert BUG not in answer, answer


class _SilentPi:
    def tell(self, action, **arguments):
        assert BUG not in json.dumps(arguments), arguments
        if action == "offer":
            self.commands = [command["name"] for command in arguments["commands"]]

    def ask(self, action, **arguments):
        raise Cancelled


def _json_lines(records):
    return b"".join(json.dumps(record, separators=(",", ":")).encode() + b"\n" for record in records)


TARGETS = {
    "notes": NotesFile,
    "saved": SavedFile,
    **{
        agent: lambda project, agent=agent: Transcripts(project, agent)
        for agent in ("pi", "claude", "codex", "gemini", "copilot", "qwen")
    },
    "opencode": OpenCodeFiles,
    "indexing": Indexing,
    "query": Queries,
    "mcp": McpInput,
    "bridge": BridgeInput,
}
