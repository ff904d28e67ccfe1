"""Question search of transcripts

LoCoMo is by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang (ACL 2024), under CC BY-NC 4.0, so it is not
included here. Each conversation becomes a directory of pi sessions, with one message for each turn.
"""

import json
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from benchmarks.harness import recall_sets, stores
from benchmarks.harness.bench import Bench, Unavailable
from benchmarks.harness.home import Home
from benchmarks.harness.sessions import SessionFile
from benchmarks.harness.table import Row
from earmark import clock
from earmark.item import Item
from earmark.search.query import Query

_ADVERSARIAL = 5
# Enough turns to reach five sessions.
_TURNS = 50
_AIDER_BEGAN = clock.parse("2024-01-01T00:00:00Z") or 0

# A session's number, and the turn's within it.
Turn = tuple[int, int]


def measure(bench: Bench) -> Iterator[Row]:
    if bench.sets:
        yield Row(*_aider(bench, "by words"))
        yield Row(*_aider(bench, "with meaning"), at_least=88)
    yield from _locomo(bench, "by words", target=74)
    yield from _locomo(bench, "with meaning", target=76.5)


def _home(bench: Bench, way: str) -> Home:
    home = bench.home()
    if way == "with meaning":
        stores.turn_on_meaning(home, bench.cache)
    return home


def _aider(bench: Bench, way: str) -> tuple[str, float, str]:
    """The subject of a commit looks for the prompt or the answer that led to it."""
    home = _home(bench, way)
    sought: dict[str, set[tuple[str | None, str]]] = defaultdict(set)
    for day, session in enumerate(recall_sets.aider_sessions(bench.sets)):
        file = SessionFile(home, _AIDER_BEGAN + day * clock.DAY)
        for prompt, answer, subject in session:
            entries = [file.say("user", prompt), *([file.say("assistant", answer)] if answer else [])]
            if subject:
                sought[subject].update((file.id, entry) for entry in entries)
        file.write()
    with home.memory() as memory:
        found = [
            any(_place(answer.item) in places for answer in memory.search.ask(Query(subject, limit=10)))
            for subject, places in sought.items()
        ]
    return f"aider {way}: the exchange in the top 10 (of {len(found)})", 100 * statistics.mean(found), "%"


def _place(message: Item) -> tuple[str | None, str]:
    return message.session, message.details["entry"]


def _locomo(bench: Bench, way: str, target: float) -> Iterator[Row]:
    if bench.locomo is None:
        raise Unavailable("give LoCoMo's JSON file with --locomo")
    file = bench.locomo / "dev.json" if bench.locomo.is_dir() else bench.locomo
    recalls, successes = [], []
    for conversation in json.loads(file.read_text(encoding="utf-8")):
        home = _home(bench, way)
        turns = _load(home, _sessions(conversation))
        with home.memory() as memory:
            for question in conversation["qa"]:
                evidence = set(_turns_in(" ".join(question["evidence"]))).intersection(turns.values())
                if evidence and question["category"] != _ADVERSARIAL:
                    answers = memory.search.ask(Query(question["question"], limit=_TURNS))
                    found = [turns[_place(answer.item)] for answer in answers]
                    sessions = list(dict.fromkeys(session for session, _ in found))[:5]
                    recalls.append(len(evidence.intersection(found[:10])) / len(evidence))
                    successes.append(any(session in sessions for session, _ in evidence))
    name = f"LoCoMo {way}: evidence turns in the top 10 (R@10, of {len(recalls):,} questions)"
    yield Row(name, 100 * statistics.mean(recalls), "%", at_least=target)
    yield Row("… an evidence session in the top 5 (S@5)", 100 * statistics.mean(successes), "%", at_least=92)


def _sessions(conversation: dict[str, Any]) -> list[dict[str, Any]]:
    """From a list of sessions, or from the authors' layout, which has two numbered keys for each."""
    if "sessions" in conversation:
        return list(conversation["sessions"])
    keyed = conversation["conversation"]
    names = [name for name in keyed if re.fullmatch(r"session_\d+", name)]
    return [{"date": keyed[f"{name}_date_time"], "turns": keyed[name]} for name in names]


def _load(home: Home, sessions: list[dict[str, Any]]) -> dict[tuple[str | None, str], Turn]:
    """Gives the turn that each pi session's entry stands for."""
    turns: dict[tuple[str | None, str], Turn] = {}
    user = sessions[0]["turns"][0]["speaker"]
    for session in sessions:
        started = datetime.strptime(session["date"], "%I:%M %p on %d %B, %Y")
        file = SessionFile(home, int(started.timestamp()) * clock.SECOND)
        for turn in session["turns"]:
            role = "user" if turn["speaker"] == user else "assistant"
            entry = file.say(role, f"{turn['speaker']}: {turn['text']}")
            turns[file.id, entry] = _turns_in(turn["dia_id"])[0]
        file.write()
    return turns


def _turns_in(text: str) -> list[Turn]:
    return [(int(session), int(turn)) for session, turn in re.findall(r"(\d+):(\d+)", text)]
