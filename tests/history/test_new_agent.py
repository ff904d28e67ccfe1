"""An invented agent, whose two modules are both this one, works with only its lines in the two lists."""

import json
import tomllib

import pytest

from earmark.errors import Refused
from earmark.history import agents
from earmark.history.discovery import LayoutReader, UnloadedReader, file_stem, find_files
from earmark.history.expiry import advice
from earmark.history.model import Action, Agent, Conversation, Expiry, Home, Message, Reader, Reading
from earmark.search.query import Query
from earmark_agent import connect
from earmark_agent.connect import Connector, Events, Hooks
from earmark_agent.drafts import is_draft
from earmark_agent.hooks import answer
from support.doors import command, run
from support.sessions import START


class FerretReader(Reader):
    agent = "ferret"

    def __init__(self, folders):
        self.homes = folders.homes

    def discover(self):
        return find_files(self.homes, (".jsonl",), depth=0)

    def read(self, key, cursor, whole=()):
        with open(key) as file:
            header, *records = map(json.loads, file)
        messages = [
            Message(str(number), "user", START + number, record["said"])
            for number, record in enumerate(records)
            if "said" in record
        ]
        edits = [
            Action("e", "edit", START, record["args"]["target"]) for record in records if "args" in record
        ]
        return Reading(Conversation(self.agent, file_stem(key), header["cwd"]), messages, actions=edits)

    def resume_command(self, key, conversation):
        return ["ferret", "--again", conversation.session]


AGENT = Agent(
    name="ferret",
    title="Ferret Code",
    home=Home(default=".ferret", variable="FERRET_HOME"),
    reader=FerretReader,
    expiry=Expiry(default_days=7, is_on=lambda home: home.is_dir()),
)

HOOKS = Hooks(events=Events("Wake", "Ask", "Sleep"), reply=lambda event, text: {"tell": text})
CONNECTOR = Connector(
    parts=lambda setup: [
        setup.config(setup.home / "config.json", setup.server("servers"), *setup.hooks(HOOKS.events))
    ],
    hooks=HOOKS,
    draft=r"ferret-\d+\.txt",
)


@pytest.fixture
def folder(home, monkeypatch):
    monkeypatch.setitem(agents.MODULES, "ferret", __name__)
    monkeypatch.setitem(connect.MODULES, "ferret", __name__)
    monkeypatch.setenv("FERRET_HOME", str(home / "burrow"))
    (home / "burrow").mkdir()
    return home / "burrow"


@pytest.fixture
def transcript(folder, project):
    records = [
        {"cwd": str(project)},
        {"said": "Make the pelican parser stricter"},
        {"name": "scribble", "args": {"target": "parser.py"}},
    ]
    path = folder / "one.jsonl"
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def test_the_two_lists_name_the_same_agents():
    assert list(connect.MODULES) == agents.agent_names()
    assert [agent.name for agent in agents.all_agents()] == agents.agent_names()
    assert all(isinstance(connect.connector_of(name), Connector) for name in connect.MODULES)


def test_an_unloaded_reader_passes_on_all_that_a_reader_can_do():
    methods = {name for name in vars(Reader) if not name.startswith("_")}
    # That one goes through `read`.
    assert methods - {*vars(UnloadedReader), *vars(LayoutReader)} == {"whole_actions"}


def test_it_is_searched(transcript, memory):
    (found,) = memory.search.find(Query("pelican")).items
    assert (found.agent, found.session, found.text) == ("ferret", "one", "Make the pelican parser stricter")


def test_its_transcripts_are_kept_past_their_expiry(transcript, memory):
    assert "Ferret Code deletes conversations after 7 days" in advice(memory.paths, memory.settings)
    memory.settings.set("history.keepExpired", True)
    memory.search.index_history()
    transcript.unlink()
    memory.search.index_history()
    assert len(memory.search.find(Query("pelican")).items) == 1


def test_it_is_installed_shown_by_doctor_and_uninstalled(folder):
    assert "Ferret Code: not connected" in command("doctor").text
    shown = command("install", "Ferret Code").text
    config = json.loads((folder / "config.json").read_text())
    assert config["servers"]["earmark"]["args"] == ["mcp", "--lean"]
    assert list(config["hooks"]) == ["Wake", "Ask", "Sleep"]
    assert "Restart Ferret Code." in shown
    assert "Ferret Code: connected" in command("doctor").text
    run("uninstall", "ferret")
    assert not (folder / "config.json").exists()


def test_its_variable_reaches_the_server_that_codex_starts(folder, home):
    run("install", "codex")
    config = tomllib.loads((home / ".codex/config.toml").read_text())
    assert "FERRET_HOME" in config["mcp_servers"]["earmark"]["env_vars"]


def test_its_draft_is_known(folder):
    (folder / "ferret-12.txt").touch()
    assert is_draft(str(folder / "ferret-12.txt"))


def test_its_hooks_brief_recall_and_leave_a_handoff(transcript, memory):
    memory.records.remember("Deploys go through the blue-green script", pin=True)
    memory.records.remember("The upload test is flaky because its temp dir is shared")
    session = {"session_id": "one", "transcript_path": str(transcript)}
    briefing = answer("ferret", session | {"hook_event_name": "Wake"})
    recall = answer("ferret", session | {"hook_event_name": "Ask", "prompt": "Why is the upload test flaky?"})
    answer("ferret", session | {"hook_event_name": "Sleep"})
    (handoff,) = memory.search.find(Query(kinds=("handoff",))).items
    assert "blue-green" in briefing["tell"]
    assert "temp dir" in recall["tell"]
    assert handoff.agent == "ferret"
    assert "pelican parser" in handoff.text
    assert "parser.py" in handoff.text


def test_an_agent_that_is_only_read_is_named_by_doctor_and_refused_by_the_hook(folder, monkeypatch):
    monkeypatch.delitem(connect.MODULES, "ferret")
    assert "cannot connect 'ferret'" in command("doctor").text
    with pytest.raises(Refused, match="cannot connect"):
        answer("ferret", {"hook_event_name": "Wake", "session_id": "one"})
