"""Seeded histories: pi sessions over two years and twenty projects, about 95% of it tool output and metadata."""

import os
import random
import re
import shutil
import sys
from itertools import islice
from pathlib import Path

import portalocker

from benchmarks.harness import prose
from benchmarks.harness.home import Home
from benchmarks.harness.sessions import SessionFile, quoted
from earmark import clock

# Part of each history's folder name. Raise it when the generated files change.
_VERSION = 1
_START = clock.parse("2024-06-01T08:00:00Z") or 0
_OTHER_PROJECTS = 19
_SHARE_HERE = 0.25
_MESSAGES_PER_SESSION = 50
_TOOL_OUTPUTS = 4000

# The first thing said. Later messages hold its words often, but never the phrase.
OLDEST_MESSAGE = "Before we start, note that the buffer must close after every file."
OLDEST_PHRASE = "note that the buffer must"


class History(Home):
    """A quarter of its messages were said in `cwd`."""

    def __init__(self, cache: Path, size: int) -> None:
        folder = cache / f"history-{_VERSION}-{size}"
        self.size = size
        # The messages alone, a line each and oldest first: what fzf is given.
        self.lines = folder / "messages.txt"
        with portalocker.Lock(cache / f"{folder.name}.lock", timeout=3600):
            if not self.lines.exists():
                shutil.rmtree(folder, ignore_errors=True)
            super().__init__(folder)
            if not self.lines.exists():
                print(f"generating {size:,} messages ...", file=sys.stderr)
                self._generate(_Author(prose.paragraphs(cache), random.Random(size)))

    def transcripts(self) -> list[Path]:
        return sorted(self.paths.pi_agent.glob("sessions/*/*.jsonl"))

    def sample(self, count: int, chance: random.Random) -> list[str]:
        """Messages picked evenly from old and new."""
        wanted = set(chance.sample(range(self.size), min(count, self.size)))
        with self.lines.open(encoding="utf-8", newline="\n") as lines:
            return [line.rstrip() for number, line in enumerate(lines) if number in wanted]

    def _generate(self, author: "_Author") -> None:
        chance = author.chance
        others = [self.cwd.with_name(f"project-{number}") for number in range(_OTHER_PROJECTS)]
        for folder in others:
            folder.mkdir()
        unfinished, said = self.lines.with_suffix(".part"), 0
        with unfinished.open("w", encoding="utf-8") as lines:
            while said < self.size:
                cwd = self.cwd if not said or chance.random() < _SHARE_HERE else chance.choice(others)
                session = SessionFile(self, _START + 2 * clock.YEAR * said // self.size, cwd)
                typical = min(_MESSAGES_PER_SESSION, self.size / 10)
                for turn in range(min(2 + int(chance.expovariate(1 / typical)), self.size - said)):
                    role = "assistant" if turn % 2 else "user"
                    if role == "assistant":
                        for _ in range(chance.randint(1, 3)):
                            session.use_tool(chance.choice(author.tool_outputs))
                    text = author.message(role) if said else OLDEST_MESSAGE
                    session.say(role, text)
                    lines.write(" ".join(text.split()) + "\n")
                    said += 1
                session.write()
                os.utime(session.path, (session.time / 1000, session.time / 1000))
        unfinished.rename(self.lines)


class _Author:
    """Strings real paragraphs together. Invented names and hashes keep the vocabulary growing, as in life."""

    def __init__(self, paragraphs: list[str], chance: random.Random) -> None:
        self.chance = chance
        self._paragraphs = paragraphs
        self._words = re.findall(r"\b[a-z]{4,10}\b", " ".join(paragraphs))
        code = "".join(
            path.read_text("utf-8", "replace") for path in islice(prose.source_files(), 0, None, 3)
        )
        self._code_lines = code.splitlines()
        self.tool_outputs = [
            quoted(self._code(int(chance.expovariate(1 / 138)))) for _ in range(_TOOL_OUTPUTS)
        ]

    def message(self, role: str) -> str:
        chance = self.chance
        count = 1 + int(chance.lognormvariate(0.75, 1) if role == "assistant" else chance.expovariate(2))
        first = chance.randrange(len(self._paragraphs))
        # Mostly from one module, so that a message keeps to a subject.
        parts = [
            self._paragraphs[(first + chance.randrange(60)) % len(self._paragraphs)] for _ in range(count)
        ]
        if chance.random() < 0.4:
            parts[chance.randrange(count)] += f" See `{self._name()}`."
        if role == "assistant" and chance.random() < 0.1:
            parts.append(f"```python\n{self._code(chance.randint(2, 20))}\n```")
        return "\n\n".join(parts)

    def _code(self, lines: int) -> str:
        first = self.chance.randrange(len(self._code_lines))
        return "\n".join(self._code_lines[first : first + lines + 1])

    def _name(self) -> str:
        first, second = self.chance.choices(self._words, k=2)
        forms = (first + second.title(), f"{first}_{second}", f"src/{first}/{second}.py")
        return self.chance.choice([*forms, f"{self.chance.getrandbits(28):07x}"])
