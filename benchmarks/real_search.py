"""Searching real histories.

What is sought is taken from the readers, not from the index, and each search runs in its project's scope.
"""

import json
import random
import re
import shutil
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.bench import Bench
from benchmarks.harness.home import EARMARK
from benchmarks.harness.real import RealHistory
from benchmarks.harness.rounds import warm_medians
from benchmarks.harness.spoken import parse_every_line
from benchmarks.harness.table import Row
from earmark.history.agents import all_readers
from earmark.history.model import Reading
from earmark.item import Item, derived_id
from earmark.kinds import ACTION_KINDS
from earmark.memory import Memory
from earmark.search.query import Query
from earmark.search.sentence import is_plain
from earmark.search.wordlists import STOP_WORDS

# Model-labelled: a model was shown a seeded sample of prompts, answers, commands and errors, and wrote for each
# what someone who half remembers it would type. Each target is stored as a digest of its time and entry.
_SEARCHES = Path(__file__).parent / "data/real_searches.json"
_TOP = 5
_SAMPLE = 300
_TOPICS = 100
_TOPIC_CONVERSATIONS = 3
_ERROR_LINE = re.compile(r"(?im)^.*(?:error|fail|fatal|panic|exception|not found|no such|cannot|denied).*$")


class _Thing(NamedTuple):
    """A message or an action."""

    project: Path
    session: str
    digest: str
    # A message's part, or an action's kind.
    sort: str
    # A message's text, a command's line, or an edit's path.
    text: str
    excerpt: str = ""
    only_looks: bool = False


def _things_in(reading: Reading, project: Path, session: str) -> Iterator[_Thing]:
    for said in reading.messages:
        yield _Thing(project, session, derived_id(said.time, said.entry), said.part or "", said.text)
    for done in reading.actions:
        digest = derived_id(done.time, done.entry)
        yield _Thing(project, session, digest, done.kind, done.subject, done.excerpt, done.only_looks)


class _Histories:
    def __init__(self, history: RealHistory, stack: ExitStack) -> None:
        self._memories = {
            project: stack.enter_context(Memory(project, paths=history.paths))
            for project in history.projects.values()
        }
        self.transcripts: list[Path] = []
        self.things: list[_Thing] = []
        for reader in all_readers(history.paths, next(iter(self._memories.values())).settings, ()):
            for found in sorted(reader.discover()):
                self.transcripts.append(Path(found.key))
                reading = reader.read(found.key, "")
                conversation = reading.conversation
                if conversation and (project := Path(conversation.cwd or "")) in self._memories:
                    self.things += _things_in(reading, project, conversation.session)
        self._holders = Counter(
            (thing.project, word) for thing in self.things for word in _words(f"{thing.text} {thing.excerpt}")
        )

    def top(self, project: Path, text: str, *, related: bool = False) -> list[Item]:
        return self._memories[project].search.find(Query(text, "project", limit=_TOP, related=related)).items

    def sessions(self, project: Path, text: str) -> set[str]:
        found = self._memories[project].search.conversations(Query(text, "project", limit=1000))
        return {each.session for row in found for each in (row.conversation, *row.forks, *row.subagents)}

    def rarest_words(self, project: Path, text: str) -> str:
        """Three of them, in the text's order."""
        rarest = sorted(_words(text), key=lambda word: self._holders[project, word])[:3]
        return " ".join(word for word in _words(text) if word in rarest)


def measure(bench: Bench) -> Iterator[Row]:
    history, chance = bench.real_history(), random.Random(bench.seed)
    with ExitStack() as stack:
        histories = _Histories(history, stack)
        yield from _by_rarest_words(histories, chance)
        yield _by_file(histories, chance)
        yield from _by_a_users_words(histories)
        topics = _topics(histories, chance)
        items = [item for project, word in topics for item in histories.top(project, word)]
    label = f"Top five for {len(topics)} topic words"
    yield Row(
        f"{label}: narration and subagents", _share("part" in item.details for item in items), "%", at_most=10
    )
    yield Row("… commands and edits", _share(item.kind in ACTION_KINDS for item in items), "%", at_most=30)
    yield from _speed(bench, history, histories.transcripts, [word for _, word in topics[:9]])


def _by_rarest_words(histories: _Histories, chance: random.Random) -> Iterator[Row]:
    commands = [thing for thing in histories.things if thing.sort == "command"]
    lines = [(thing.project, thing.text) for thing in commands]
    errors = [(thing.project, line[0]) for thing in commands if (line := _ERROR_LINE.search(thing.excerpt))]
    working = [(thing.project, thing.text) for thing in commands if not thing.only_looks]
    groups = {
        "A command from its three rarest words, in the top five": lines,
        "… of the commands that do more than look around": working,
        "An error line from its three rarest words, in the top five": errors,
    }
    for label, texts in groups.items():
        distinct = sorted({(project, text.strip()) for project, text in texts if len(_words(text)) >= 3})
        found = [
            any(
                item.kind == "command" and text in item.text
                for item in histories.top(project, histories.rarest_words(project, text))
            )
            for project, text in chance.sample(distinct, min(_SAMPLE, len(distinct)))
        ]
        yield Row(f"{label} (of {len(found)})", _share(found), "%", at_least=85)


def _by_file(histories: _Histories, chance: random.Random) -> Row:
    sessions: dict[tuple[Path, str], set[str]] = defaultdict(set)
    for thing in histories.things:
        if thing.sort == "edit" and Path(thing.text).is_relative_to(thing.project):
            sessions[thing.project, str(Path(thing.text).relative_to(thing.project))].add(thing.session)
    found = [
        sessions[project, path] <= histories.sessions(project, f'file:"{path}"')
        for project, path in chance.sample(sorted(sessions), min(_SAMPLE, len(sessions)))
    ]
    return Row(f"All of a file's conversations by `file:` (of {len(found)})", _share(found), "%", at_least=85)


def _by_a_users_words(histories: _Histories) -> Iterator[Row]:
    things = {thing.digest: thing for thing in histories.things}
    sets: dict[str, list[tuple[str, _Thing]]] = defaultdict(list)
    for search in json.loads(_SEARCHES.read_text("utf-8")):
        if search["target"] in things:
            sets[search["set"]].append((search["query"], things[search["target"]]))
    for name, searches in sets.items():
        with_related, without = (
            sum(
                any(_is(item, target) for item in histories.top(target.project, query, related=related))
                for query, target in searches
            )
            for related in (True, False)
        )
        label = (
            f"Searches that a user would make, in the top five with `--related` ({name}, of {len(searches)})"
        )
        yield Row(label, with_related, at_least=round(0.85 * len(searches)))
        yield Row("… without it", without)


def _is(item: Item, target: _Thing) -> bool:
    """Any run of a command stands for the others."""
    if target.sort == "command":
        return item.kind == "command" and item.command_line == target.text.strip()
    return derived_id(item.time, item.details.get("entry")) == target.digest


def _topics(histories: _Histories, chance: random.Random) -> list[tuple[Path, str]]:
    """Words beyond plain English that the person typed, and that several conversations hold."""
    typed, sessions = set(), defaultdict(set)
    for thing in histories.things:
        if thing.sort in ACTION_KINDS:
            continue
        for word in _words(thing.text):
            sessions[thing.project, word].add(thing.session)
            if thing.sort == "prompt":
                typed.add((thing.project, word))
    topics = [
        (project, word)
        for project, word in sorted(typed)
        if len(sessions[project, word]) >= _TOPIC_CONVERSATIONS
        and word.isalpha()
        and not (word in STOP_WORDS or is_plain(word))
    ]
    return chance.sample(topics, min(_TOPICS, len(topics)))


def _speed(bench: Bench, history: RealHistory, transcripts: list[Path], words: list[str]) -> Iterator[Row]:
    def index() -> None:
        shutil.rmtree(history.paths.cache, ignore_errors=True)
        history.earmark("index")

    ours, parsing = bench.medians(index, partial(parse_every_line, transcripts), rounds=2)
    yield Row(
        "First index, with actions", ours / 1000, "s", parsing / 1000, "`json.loads` of every line", at_most=1
    )

    def searches(word: str) -> list[Callable[[], object]]:
        return [
            partial(history.run, EARMARK, "search", "--scope", "all", word),
            partial(history.run, bench.peers.fast_resume, "--list", "--limit", 20, word),
        ]

    # The first round also fills the peer's index.
    times = [list(map(bench.milliseconds, searches(word))) for word in [words[0], *words, *words]]
    ours, theirs = warm_medians(times)
    yield Row("One `earmark search`", ours, "ms", theirs, "fast-resume", at_most=2)


def _words(text: str) -> list[str]:
    """Numbers are none: nobody remembers a command by its line numbers."""
    return list(dict.fromkeys(re.findall(r"(?<![a-z0-9])[a-z][a-z0-9]{2,29}(?![a-z0-9])", text.lower())))


def _share(outcomes: Iterable[bool]) -> float:
    return 100 * statistics.mean(map(float, outcomes))
