"""Records, with prompts that should and should not bring them up.

Two sets are other people's and are read from clones: the chat history in the tests of aider
(github.com/Aider-AI/aider, Apache-2.0), and GitBugs (github.com/av9ash/gitbugs, CC BY 4.0).
"""

import csv
import io
import random
import re
import subprocess
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.peers import Unavailable

_DATA = Path(__file__).parent.parent / "data"
_AIDER = "5dc9490bb:tests/fixtures/chat-history.md"
_BUGS = ("eadf2d6:hadoop/hadoop_bugs", "eadf2d6:seamonkey/SeaMonkey_bugs")
TUNING = ("recall_tuning_apps", "recall_tuning_systems")
_TITLES = 400
_UNLINKED_TITLES = 100


class Project(NamedTuple):
    records: list[str]
    # Each prompt, with the record that it needs.
    related: dict[str, str]
    # Prompts that no record helps with.
    unrelated: list[str]


class Exchange(NamedTuple):
    prompt: str
    answer: str
    # Of the commit that it led to, if any. A model wrote it.
    subject: str | None


def invented(*names: str) -> list[Project]:
    """From these files of benchmarks/data."""
    projects = []
    for name in names:
        for project in tomllib.loads((_DATA / f"{name}.toml").read_text("utf-8")).values():
            records = project["facts"] | project["lessons"]
            related = {prompt: records[label] for prompt, label in project["related"].items()}
            projects.append(Project(list(records.values()), related, project["unrelated"]))
    return projects


def mixed(projects: Sequence[Project]) -> list[Project]:
    """Each with the records of two others."""
    return [
        project._replace(records=project.records + projects[place - 1].records + projects[place - 5].records)
        for place, project in enumerate(projects)
    ]


def aider_sessions(clones: Sequence[Path]) -> list[list[Exchange]]:
    sessions = []
    for session in re.split(r"(?m)^# aider chat started.*$", _read(clones, _AIDER)):
        parts = re.split(r"(?m)((?:^#### .*\n)+)", session)[1:]
        exchanges = [_exchange(typed, rest) for typed, rest in zip(parts[::2], parts[1::2], strict=True)]
        # A slash starts a command of aider's own.
        sessions.append([each for each in exchanges if each.prompt and not each.prompt.startswith("/")])
    return list(filter(None, sessions))


def _exchange(typed: str, rest: str) -> Exchange:
    commit = re.search(r"(?m)^> Commit \w{7} (?:\w+: )?(.*\S)", rest)
    prompt = "\n".join(line.removeprefix("#### ").rstrip() for line in typed.splitlines())
    # What aider itself printed starts with `>`, the subject too.
    return Exchange(
        prompt.strip(), re.sub(r"(?m)^>( .*)?\n", "", rest).strip(), commit[1] if commit else None
    )


def aider(clones: Sequence[Path]) -> Project:
    """The records are the subjects of commits, and each prompt needs the one that it led to."""
    exchanges = (each for session in aider_sessions(clones) for each in session)
    related = {each.prompt: each.subject for each in exchanges if each.subject}
    return Project(list(dict.fromkeys(related.values())), related, [])


def bugs(clones: Sequence[Path]) -> list[Project]:
    """The records are bugs' titles. A later report needs the one that maintainers marked it a duplicate of."""
    csv.field_size_limit(10_000_000)
    projects = []
    for name in _BUGS:
        titles = {row["Issue id"]: row["Summary"] for row in _rows(clones, f"{name}.csv")}
        links = [(row["Issue id"], row["Duplicate id"]) for row in _rows(clones, f"{name}-combined.csv")]
        pairs = sorted(tuple(sorted(link, key=int)) for link in links if set(link) <= titles.keys())
        originals = {first for first, _ in pairs}
        related = {titles[later]: titles[first] for first, later in pairs if later not in originals}
        linked = {id_ for link in links for id_ in link}
        others = sorted({title for id_, title in titles.items() if id_ not in linked})
        random.Random(1).shuffle(others)
        records = list(dict.fromkeys([*related.values(), *others[_UNLINKED_TITLES:]]))[:_TITLES]
        projects.append(Project(records, related, others[:_UNLINKED_TITLES]))
    return projects


def _rows(clones: Sequence[Path], name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(_read(clones, name))))


def _read(clones: Sequence[Path], name: str) -> str:
    for clone in clones:
        shown = subprocess.run(["git", "-C", clone, "show", name], capture_output=True)
        if shown.returncode == 0:
            return shown.stdout.decode("utf-8-sig", "replace")
    raise Unavailable("give clones of Aider-AI/aider and av9ash/gitbugs with --sets")
