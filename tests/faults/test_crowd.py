"""Sixteen writers and readers at once, through every door, killed at random: no acknowledged write is lost.

EARMARK_THOROUGH=1 makes it 10,000 operations.
"""

import contextlib
import json
import random
import re
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from earmark.memory import Memory
from support.doors import rpc
from support.faults import THOROUGH
from support.filled_project import damaged_databases, everything
from support.host import BridgeError, StandIn
from support.world import EARMARK, earmark, git_init

OPERATIONS = 10_000 if THOROUGH else 200
KILL_CHANCE = 0.02 if THOROUGH else 0.08
SEED = 8


class Killed(Exception):
    pass


class TurnedAway(Exception):
    """On an overloaded machine a lock may not come in time. That acknowledges nothing."""


def _fail(message):
    raise TurnedAway(message) if "Try again in a moment" in message else AssertionError(message)


class CommandLine:
    process = None

    def tool(self, name, **arguments):
        command = [EARMARK, "tool", name, json.dumps(arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        output, errors = self.process.communicate()
        if self.process.returncode < 0:
            raise Killed
        return _fail(output + errors) if self.process.returncode else output

    def close(self):
        pass


class Mcp:
    def __init__(self):
        self.process = subprocess.Popen(
            [EARMARK, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self._request("initialize", protocolVersion="2025-11-25")

    def _request(self, method, **parameters):
        self.process.stdin.write(rpc(method, **parameters) + b"\n")
        if not (line := self.process.stdout.readline()).endswith(b"\n"):
            raise Killed
        return json.loads(line)["result"]

    def tool(self, name, **arguments):
        return _text_of(self._request("tools/call", name=name, arguments=arguments))

    def close(self):
        self.process.communicate()


class Bridge:
    def __init__(self):
        self._pi = StandIn(mode="print", keep_file=False, own_process=True)
        self.process = self._pi.process

    def tool(self, name, **arguments):
        return _text_of(self._pi.tool(name, **arguments))

    def save(self, text):
        self._pi.say("assistant", text)
        shown = self._pi.command("/earmark save")
        if "Saved: " not in shown:
            _fail(shown)

    def close(self):
        # With an empty branch there is no handoff, which would repeat the texts that are counted.
        self.process.kill()
        with contextlib.suppress(BrokenPipeError):
            self._pi.vanish()


def _text_of(result):
    text = result["content"][0]["text"]
    return _fail(text) if result["isError"] else text


# One for each worker.
DOORS = [CommandLine] * 2 + [Mcp, Bridge] * 7
WORKERS = len(DOORS)


class Ledger:
    def __init__(self):
        self.numbers = count()
        # For each word that a write was to store: the kinds of item that must hold it.
        self.attempted = {}
        self.acknowledged = set()
        self.doubtful = set()
        self.forgotten = set()
        self.kills = []
        self.turned_away = []


class Worker:
    def __init__(self, number, ledger):
        self._dice = random.Random(SEED * WORKERS + number)
        self._kind = DOORS[number]
        self._ledger = ledger
        self._facts = {}

    def run(self):
        door = self._kind()
        while (number := next(self._ledger.numbers)) < OPERATIONS:
            is_doomed = self._dice.random() < KILL_CHANCE
            killer = threading.Timer(
                self._dice.expovariate(8), lambda door=door: door.process and door.process.kill()
            )
            if is_doomed:
                killer.start()
            try:
                self._operate(door, f"mark{number}x")
            except (Killed, EOFError, BrokenPipeError, BridgeError):
                assert is_doomed
                self._ledger.kills.append(number)
            except TurnedAway as refusal:
                self._ledger.turned_away.append(str(refusal))
            finally:
                killer.cancel()
            if is_doomed:
                killer.join()
                door.close()
                door = self._kind()
        door.close()

    def _operate(self, door, mark):
        choices = [
            *[self._remember] * 8,
            *[self._share] * 3,
            self._plan,
            self._plan,
            self._decide,
            self._todo,
        ]
        if self._facts:
            choices += [self._read, self._read, self._read, self._forget]
        if isinstance(door, Bridge):
            choices += [self._save] * 2
        self._dice.choice(choices)(door, mark)

    @contextlib.contextmanager
    def _writing(self, mark, *kinds):
        self._ledger.attempted[mark] = Counter(kinds)
        yield
        self._ledger.acknowledged.add(mark)

    def _remember(self, door, mark):
        with self._writing(mark, "fact"):
            answer = door.tool("memory_remember", text=f"The flag {mark} is set.", key=f"flag-{mark}")
        self._facts[mark] = re.search(r"\b[0-9a-f]{8,}", answer)[0]

    def _share(self, door, mark):
        door.tool("memory_remember", text=f"The last writer was number {mark[4:-1]}.", key="last-writer")

    def _decide(self, door, mark):
        with self._writing(mark, "decision"):
            door.tool("punched_log", type="decision", title=f"Choose {mark}", body="It is simpler.")

    def _todo(self, door, mark):
        with self._writing(mark, "todo"):
            door.tool("punched_todo", action="add", text=f"Check {mark}")

    def _plan(self, door, mark):
        with self._writing(mark, "plan", "task", "task"):
            door.tool(
                "memory_plan", action="create", text=f"Ship {mark}", tasks=[f"Build {mark}", f"Test {mark}"]
            )

    def _save(self, door, mark):
        with self._writing(mark, "saved"):
            door.save(f"The answer is {mark}.")

    def _read(self, door, mark):
        known = self._dice.choice(list(self._facts))
        assert f"The flag {known} is set." in door.tool("memory_search", query=known)

    def _forget(self, door, mark):
        known, fact = self._facts.popitem()
        self._ledger.doubtful.add(known)
        door.tool("memory_forget", id=fact)
        self._ledger.forgotten.add(known)


@pytest.mark.timeout(7200 if THOROUGH else 300)
def test_every_acknowledged_write_is_there_once(home, project):
    git_init(project)
    earmark("config", "saved.maxSaved", 10_000)
    earmark("config", "notes.autoLog", "false")
    earmark("tool", "memory_log", json.dumps({"kind": "decision", "text": "Begin the notes"}))
    ledger = Ledger()
    with ThreadPoolExecutor(WORKERS) as pool:
        for finished in [pool.submit(Worker(number, ledger).run) for number in range(WORKERS)]:
            finished.result()

    with Memory(project) as memory:
        items = everything(memory)
        assert memory.problems() == []
        decisions_logged = sum(version.text.startswith("Choose") for version in memory.records.events(10**6))
    found = {mark: Counter() for mark in ledger.attempted}
    for item in items:
        if mark := re.search(r"mark\d+x", item.text):
            found[mark[0]][item.kind] += 1

    for mark, whole in ledger.attempted.items():
        if mark in ledger.forgotten:
            assert not found[mark], mark
        elif mark in ledger.acknowledged and mark not in ledger.doubtful:
            assert found[mark] == whole, mark
        else:
            assert found[mark] in (whole, Counter()), mark
    assert decisions_logged == sum(kinds["decision"] for kinds in found.values())
    assert sum(item.key == "last-writer" for item in items) == 1
    assert sum(item.kind == "plan" and item.status == "active" for item in items) == 1
    assert damaged_databases(home) == []
    assert len(ledger.turned_away) <= OPERATIONS // 100, ledger.turned_away
    print(f"{len(ledger.acknowledged):,} items acknowledged, {len(ledger.kills):,} operations killed midway")
    print("turned away:", ledger.turned_away)
