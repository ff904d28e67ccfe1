"""Writes session files as pi does, quickly enough for a million messages."""

import json
import random
import uuid
from pathlib import Path

from benchmarks.harness.home import Home
from earmark import clock

_USAGE = (
    '"api":"openai-completions","provider":"local","model":"scripted","usage":{"input":900,"output":40,'
    '"cacheRead":0,"cacheWrite":0,"totalTokens":940,"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,'
    '"total":0}}'
)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class SessionFile:
    """Entries gather in memory until `write`, which appends them."""

    def __init__(self, home: Home, time: int, cwd: Path | None = None) -> None:
        cwd = cwd or home.cwd
        self.time = time
        self._random = random.Random(f"{time} {cwd.name}")
        self.id = str(uuid.UUID(int=self._random.getrandbits(128), version=4))
        folder = home.paths.pi_agent / "sessions" / f"--{str(cwd).lstrip('/').replace('/', '-')}--"
        folder.mkdir(parents=True, exist_ok=True)
        started = clock.to_iso(time)
        self.path = folder / f"{started.replace(':', '-').replace('.', '-')}_{self.id}.jsonl"
        self._leaf = "null"
        self._lines = [
            f'{{"type":"session","version":3,"id":"{self.id}","timestamp":"{started}","cwd":{quoted(str(cwd))}}}\n'
        ]

    def say(self, role: str, text: str) -> str:
        """Returns the entry's id."""
        self.time += 20 * clock.SECOND
        more = f',{_USAGE},"stopReason":"stop"' if role == "assistant" else ""
        return self._message(f'"role":"{role}","content":[{{"type":"text","text":{quoted(text)}}}]{more}')

    def use_tool(self, quoted_output: str) -> None:
        call = f"call_{self._random.getrandbits(32)}"
        block = f'{{"type":"toolCall","id":"{call}","name":"read","arguments":{{"path":"src/module.py"}}}}'
        self._message(f'"role":"assistant","content":[{block}],{_USAGE},"stopReason":"toolUse"')
        self._message(
            f'"role":"toolResult","toolCallId":"{call}","toolName":"read",'
            f'"content":[{{"type":"text","text":{quoted_output}}}],"isError":false'
        )

    def _message(self, fields: str) -> str:
        entry = f"{self._random.getrandbits(32):08x}"
        self._lines.append(
            f'{{"type":"message","id":"{entry}","parentId":{self._leaf},"timestamp":"{clock.to_iso(self.time)}",'
            f'"message":{{{fields},"timestamp":{self.time}}}}}\n'
        )
        self._leaf = f'"{entry}"'
        return entry

    def write(self) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.writelines(self._lines)
        self._lines = []
