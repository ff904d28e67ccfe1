"""Digests of real conversations.

The truth is read from each transcript's JSON here, with none of earmark's readers.
"""

import json
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.bench import Bench
from benchmarks.harness.spoken import parse_every_line, records_in, text_of
from benchmarks.harness.table import Row
from earmark.context.digest_text import full_text
from earmark.context.digests import Digests
from earmark.memory import Memory

_LEAST_PROMPTS = 3
_WORDS_OF_SUBSTANCE = 6
_COMPARED_CHARACTERS = 60
_NOT_TYPED = ("<", "[Request interrupted", "Implement the following plan", "# AGENTS.md")
_REPORTED_COMMIT = re.compile(r"(?m)^\[\S+(?: \S+)? [0-9a-f]{7,}\] (.+)")
_COMMIT_MESSAGE = re.compile(r"""git commit.*?(?:<<'?\w+'?.*\n(.+)|m "([^"$\n]+)|m '([^'\n]+))""")
_FAILED = re.compile(r"exited with code [1-9]|verification failed")


class _Truth:
    def __init__(self, transcript: Path) -> None:
        self.prompts: list[str] = []
        self.edits: Counter[str] = Counter()
        self.commits: list[str] = []
        # Such a thread of Codex opens with a copy of its parent's prompts.
        self.is_subagent = False
        self._waiting: dict[str, tuple[str, dict[str, Any]]] = {}
        for record in records_in(transcript.read_bytes()):
            if "payload" in record:
                self._add_codex(record["payload"])
            elif not (record.get("isMeta") or record.get("isSidechain") or record.get("isCompactSummary")):
                self._add_message(record.get("message") or {})

    def _add_message(self, message: dict[str, Any]) -> None:
        """Of Claude Code or pi."""
        content = message.get("content") or []
        blocks: list[Any] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if message.get("role") == "toolResult":
            self._finish(message["toolCallId"], text_of(content), has_failed=message.get("isError", False))
        elif message.get("role") == "user":
            self._add_prompt(text_of(blocks))
        for block in blocks:
            if block["type"] in ("tool_use", "toolCall"):
                self._waiting[block["id"]] = block["name"], block.get("input") or block.get("arguments") or {}
            elif block["type"] == "tool_result":
                output = text_of(block.get("content") or "")
                self._finish(block["tool_use_id"], output, has_failed=block.get("is_error", False))

    def _add_codex(self, payload: dict[str, Any]) -> None:
        kind = payload.get("type", "")
        if isinstance(payload.get("source"), dict):
            self.is_subagent |= "subagent" in payload["source"]
        elif kind == "user_message":
            self._add_prompt(payload["message"])
        elif kind == "custom_tool_call":
            self._waiting[payload["call_id"]] = payload["name"], payload
        elif kind == "function_call" and payload["name"] == "exec_command":
            self._waiting[payload["call_id"]] = "bash", {"command": json.loads(payload["arguments"])["cmd"]}
        elif kind.endswith("_call_output"):
            output = str(payload["output"])
            self._finish(payload["call_id"], output, has_failed=bool(_FAILED.search(output[:200])))

    def _add_prompt(self, text: str) -> None:
        if text.strip() and not text.lstrip().startswith(_NOT_TYPED):
            self.prompts.append(text)

    def _finish(self, id_: str, output: str, *, has_failed: bool) -> None:
        tool, arguments = self._waiting.pop(id_, ("", {}))
        if "git commit" in (command := arguments.get("command", "")):
            asked = [] if has_failed else ["".join(groups) for groups in _COMMIT_MESSAGE.findall(command)]
            self.commits += _REPORTED_COMMIT.findall(output) or asked
        elif tool == "apply_patch" and not has_failed:
            self.edits.update(re.findall(r"(?m)^\*\*\* (?:Add|Update) File: (.+)", arguments["input"]))
        elif tool.lower() in ("edit", "write") and not has_failed:
            path = (arguments.get("file_path") or arguments["path"]).replace("\\", "/")
            if "/.claude/plans/" not in path:
                self.edits[path] += 1


def _holds(digest: str, text: str) -> bool:
    return " ".join(text.split())[:_COMPARED_CHARACTERS] in " ".join(digest.split())


def _holds_files(digest: str, edits: Counter[str], project: Path) -> bool:
    """Of those that tie for the third place, any will do."""
    most = edits.most_common(3)
    names = {path: "/".join(path.removeprefix(f"{project}/").split("/")[-2:]) for path in edits}
    named = [edits[path] for path, name in names.items() if f"{name} (" in digest]
    return sorted(named, reverse=True)[:3] == [count for _, count in most]


def _digest_text(memory: Memory, agent: str, key: str) -> str:
    digest = Digests(memory.backend).of(agent, key)
    return full_text(digest) if digest else ""


def measure(bench: Bench) -> Iterator[Row]:
    history = bench.real_history()
    held: dict[str, list[bool]] = {"request": [], "files": [], "commits": []}
    longest, making, parsing = 0, [], []
    with history.memory() as memory:
        for agent, key in [
            (each.agent, found.key) for each in memory.backend.readers for found in each.discover()
        ]:
            text, truth = _digest_text(memory, agent, key), _Truth(Path(key))
            longest = max(longest, len(text))
            if truth.is_subagent or len(truth.prompts) < _LEAST_PROMPTS or not truth.edits:
                continue
            if requests := [each for each in truth.prompts if len(each.split()) >= _WORDS_OF_SUBSTANCE]:
                held["request"].append(_holds(text, requests[-1]))
            held["files"].append(
                any(_holds_files(text, truth.edits, each) for each in history.projects.values())
            )
            if truth.commits:
                held["commits"].append(all(_holds(text, subject) for subject in truth.commits[-2:]))
            making.append(bench.milliseconds(partial(_digest_text, memory, agent, key)))
            parsing.append(bench.milliseconds(partial(parse_every_line, [Path(key)])))
    labels = {
        "request": "Holds the last substantial request",
        "files": "Holds the three most edited files",
        "commits": "Holds the last two commits' subjects",
    }
    for name, label in labels.items():
        yield Row(f"{label} (of {len(held[name])})", 100 * statistics.mean(held[name]), "%", at_least=85)
    yield Row("The longest digest of any conversation", longest, "characters", at_most=12_000)
    yield Row("Making and wording them all", sum(making), "ms", sum(parsing), "`json.loads`", at_most=1.5)
    for project in history.projects.values():
        with Memory(project, paths=history.paths) as memory:
            took = bench.milliseconds(partial(memory.context.preview, "where were we?"))
        yield Row(f"“Where were we?” in {project.name}, from history alone", took, "ms", at_most=2000)
