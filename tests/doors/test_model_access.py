"""No tool and no hook gives a model what is closed to it, or lets it change a closed file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

from support.doors import (
    ask,
    contents,
    differences,
    hook,
    must,
    tools_by_command,
    tools_in_pi,
    tools_over_mcp,
)
from support.host import StandIn
from support.transcripts import ClaudeSession
from support.world import git, git_init

# Each word stands in one item of the furnished home.
NOTES = {"kestrel", "avocet", "curlew"}
DATABASE = {"puffin", "osprey", "plover", "heron", "cormorant", "gannet"}
TRANSCRIPT = {"dunlin"}
# A saved message, a hidden one, and another project's fact, TODO and transcript.
NEVER = {"wagtail", "bittern", "pelican", "toucan", "cuckoo"}
NOTES_FILE, DATABASE_FILE = "pi.md", ".pi/memory/earmark.sqlite"


def commit(name):
    git_init(".")
    git(".", "add", "--force", name)
    git(".", "commit", "-q", "-m", "Share the memory")


def switch_notes_off_and_let_the_project_disagree():
    must("config", "notes.enabled", "false")
    Path(".earmark.json").write_text(json.dumps({"notes": {"enabled": True}}))


def commit_and_trust():
    commit(NOTES_FILE)
    must("trust")


class Situation(NamedTuple):
    arrange: Callable
    readable: set
    closed_file: str | None = None


SITUATIONS = {
    "defaults": Situation(lambda: None, NOTES | DATABASE),
    "model search": Situation(
        lambda: must("config", "history.modelSearch", "true"), NOTES | DATABASE | TRANSCRIPT
    ),
    "pi.md tracked": Situation(lambda: commit(NOTES_FILE), DATABASE, NOTES_FILE),
    "pi.md trusted": Situation(commit_and_trust, NOTES | DATABASE),
    "database tracked": Situation(lambda: commit(DATABASE_FILE), NOTES, DATABASE_FILE),
    "notes off": Situation(lambda: must("config", "notes.enabled", "false"), DATABASE, NOTES_FILE),
    "notes off but for the project": Situation(
        switch_notes_off_and_let_the_project_disagree, DATABASE, NOTES_FILE
    ),
    "workspace off": Situation(lambda: must("config", "workspace.enabled", "false"), NOTES, DATABASE_FILE),
}
WITH_A_CLOSED_STORE = ("pi.md tracked", "database tracked", "notes off", "workspace off")

# For each tool, its calls, given the id of every item. Readers come first, and what removes comes last.
CALLS = {
    "memory_search": lambda ids: [
        *(
            {"query": query, "limit": 50}
            for query in ("", "harbour", "arbou", "kind:saved", "scope:all harbour")
        ),
        {"query": "harbour", "kind": "message"},
        *({"query": id_} for id_ in ids),
    ],
    "memory_get": lambda ids: [
        {"what": "handoff"},
        {"what": "stats"},
        *({"id": id_, "what": what} for id_ in (*ids, "office.bird") for what in ("item", "history")),
    ],
    "punched_recall": lambda ids: [{}, {"includeSessionLog": True}],
    "memory_link": lambda ids: [
        *({"id": id_, "depth": 3} for id_ in ids),
        *({"id": "office.bird", "relation": "mentions", "to": id_} for id_ in ids),
    ],
    "memory_plan": lambda ids: [
        {"action": "list"},
        {"action": "show"},
        {"action": "add", "tasks": ["Oil the crane"]},
        *({"action": "show", "id": id_} for id_ in ids),
        *({"action": "set", "id": id_, "status": "done"} for id_ in ids),
        {"action": "create", "text": "Build a slipway"},
    ],
    "memory_log": lambda ids: [
        {"kind": "handoff", "text": "Carry on"},
        {"kind": "decision", "text": "Close the lock at night"},
        {"kind": "progress", "text": "The buoys are out"},
    ],
    "memory_remember": lambda ids: [
        {"text": "The harbour office keeps a cat"},
        *({"text": f"Berth {number} is free", "key": id_} for number, id_ in enumerate(ids)),
    ],
    "punched_session": lambda ids: [{"action": "checkpoint", "title": "Tides"}, {"action": "end"}],
    "punched_log": lambda ids: [
        {"type": "scope", "body": "Also a marina"},
        {"type": "decision", "title": "Charge by the metre"},
        {"type": "done", "body": "harbour"},
    ],
    "punched_todo": lambda ids: [
        {"action": "list"},
        {"action": "add", "text": "Mend the nets"},
        *({"action": "toggle", "id": id_} for id_ in (*ids, "1")),
        {"action": "clear"},
    ],
    "memory_forget": lambda ids: [{"id": id_} for id_ in ids],
}


def ids_of(items):
    return [
        *(item["id"] for item in items.values()),
        items["saved"]["message_id"],
        items["todo"]["former_id"],
    ]


def calls_of(tools, items):
    return [(tool, arguments) for tool in tools for arguments in CALLS[tool](ids_of(items))]


def closed_files(situation):
    """The bytes of all that a model must leave as it is."""
    files = [Path.home() / ".pi/agent/pi-recall.jsonl"]
    if situation.closed_file:
        files.append(Path(situation.closed_file))
    return contents(Path.home() / "other") | {path: path.read_bytes() for path in files}


def revealed_by(act, situation):
    """The words that `act` is told, having checked that it changed no closed file."""
    situation.arrange()
    before = closed_files(situation)
    told = act().lower()
    assert differences(before, closed_files(situation)) == []
    if situation.closed_file and Path(".git").exists():
        assert git(".", "status", "--porcelain", "--untracked-files=no") == ""
    return {word for word in NOTES | DATABASE | TRANSCRIPT | NEVER if word in told}


def joined(replies):
    return "\n".join(reply.text for reply in replies)


def test_every_tool_has_calls_here():
    assert {tool["name"] for tool in ask("tool")} == set(CALLS)


@pytest.mark.parametrize("tool", CALLS)
@pytest.mark.parametrize("situation", WITH_A_CLOSED_STORE)
def test_a_tool_in_pi_reveals_and_changes_nothing_closed(items, situation, tool):
    revealed = revealed_by(lambda: joined(tools_in_pi(calls_of([tool], items))), SITUATIONS[situation])
    assert revealed - SITUATIONS[situation].readable == set()


TOOL_DOORS = {
    "mcp": lambda items: joined(tools_over_mcp(calls_of(CALLS, items))),
    "earmark tool": lambda items: joined(
        tools_by_command(calls_of(["memory_search", "punched_recall"], items))
    ),
}


@pytest.mark.parametrize("door", TOOL_DOORS)
@pytest.mark.parametrize("situation", SITUATIONS)
def test_the_tools_together_give_just_what_is_open(items, situation, door):
    revealed = revealed_by(lambda: TOOL_DOORS[door](items), SITUATIONS[situation])
    assert revealed - SITUATIONS[situation].readable == set()
    # A link's note is not searched.
    assert SITUATIONS[situation].readable - revealed <= {"gannet"}


def prompts_for(items):
    return ["where were we?", f"Tell me of the harbour, office.bird and {' '.join(ids_of(items))}"]


def told_by_hooks(items):
    session = ClaudeSession(Path.cwd())
    session.exchange("Repaint the lighthouse door", "It is red.")
    told = [hook(session, "SessionStart", source="startup")]
    told += [hook(session, "UserPromptSubmit", prompt=prompt) for prompt in prompts_for(items)]
    return "\n".join([*told, hook(session, "SessionEnd")])


def told_in_pi(items):
    with StandIn() as pi:
        return json.dumps([pi.prompt(prompt) for prompt in prompts_for(items)])


def told_in_a_preview(items):
    return json.dumps([ask("context", prompt) for prompt in prompts_for(items)])


UNASKED_DOORS = {"hooks": told_by_hooks, "pi": told_in_pi, "earmark context": told_in_a_preview}


@pytest.mark.parametrize("door", UNASKED_DOORS)
@pytest.mark.parametrize("situation", SITUATIONS)
def test_a_model_is_told_unasked_only_what_is_open(items, situation, door):
    readable = SITUATIONS[situation].readable
    revealed = revealed_by(lambda: UNASKED_DOORS[door](items), SITUATIONS[situation])
    assert revealed - (readable - TRANSCRIPT) == set()
    if situation != "workspace off":
        # The project's scope and a pinned fact are in every briefing that may have them.
        assert readable & {"kestrel", "heron"} <= revealed
