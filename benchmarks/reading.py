"""Reading real transcripts.

The truth is taken from the raw records, with none of the readers' code.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.bench import Bench
from benchmarks.harness.spoken import parse_every_line, records_in
from benchmarks.harness.table import Row
from earmark.history.agents import all_readers
from earmark.history.model import Reader

_REFUSAL = "the user said:\n"
_PLAN = "Implement the following plan:"
# Enough of a plan to know it by.
_PLAN_CHARACTERS = 200


def measure(bench: Bench) -> Iterator[Row]:
    history = bench.real_history()
    with history.memory() as memory:
        readers = all_readers(history.paths, memory.settings, ())
    transcripts = [(reader, found.key) for reader in readers for found in reader.discover()]
    reasons, answers, plans = [], [], []
    for reader, key in transcripts:
        theirs = [message.text for message in reader.read(key, "").messages if message.role == "user"]
        for record in records_in(Path(key).read_bytes()):
            reasons += [_is_in(theirs, reason) for reason in _reasons_for_refusing(record)]
            answers += [_is_in(theirs, answer) for answer in _answers(record)]
            plans += [_is_in(theirs, plan.strip()[:_PLAN_CHARACTERS]) for plan in _plans(record)]
    for name, found in (("Words typed when refusing a tool", reasons), ("Answers to questions", answers)):
        if found:
            share = 100 * sum(found) / len(found)
            yield Row(f"{name}, found as the user's (of {len(found)})", share, "%", at_least=95)
    yield Row(f"The model's plans shown as the user's words (of {len(plans)})", sum(plans), at_most=0)
    files = [Path(key) for _, key in transcripts]
    ours, plain = bench.medians(partial(_read, transcripts), partial(parse_every_line, files), rounds=3)
    yield Row(
        f"Reading {len(transcripts)} transcripts, with actions",
        ours,
        "ms",
        plain,
        "`json.loads` of every line",
    )


def _read(transcripts: list[tuple[Reader, str]]) -> None:
    for reader, key in transcripts:
        reader.read(key, "")


def _is_in(texts: list[str], wanted: str) -> bool:
    return any(wanted.strip() in text for text in texts)


def _blocks(record: dict[str, Any]) -> list[dict[str, Any]]:
    content = record.get("message", {}).get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _reasons_for_refusing(record: dict[str, Any]) -> Iterator[str]:
    for block in _blocks(record):
        if block.get("is_error") and isinstance(result := block.get("content"), str) and _REFUSAL in result:
            yield result.partition(_REFUSAL)[2].partition("\n\nNote:")[0]


def _answers(record: dict[str, Any]) -> list[str]:
    result = record.get("toolUseResult")
    return list(result.get("answers", {}).values()) if isinstance(result, dict) else []


def _plans(record: dict[str, Any]) -> Iterator[str]:
    for block in _blocks(record):
        if block.get("name") == "ExitPlanMode" and block["input"].get("plan"):
            yield block["input"]["plan"]
        elif block.get("text", "").startswith(_PLAN):
            yield block["text"].removeprefix(_PLAN)
