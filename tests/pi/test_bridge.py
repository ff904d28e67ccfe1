"""The bridge's protocol, and what it promises to features."""

import json

import pytest

from earmark.errors import StoreError
from earmark_agent.pi import session
from earmark_agent.pi.commands import Command, Completion
from earmark_agent.pi.feature import Feature, Injection
from earmark_agent.pi.features.recall import Recall
from support.host import BridgeError, StandIn


@pytest.fixture
def events(monkeypatch):
    """What a small feature of this test's own has heard, with a broken one ahead of it."""
    heard = []

    class Broken(Feature):
        def on_prompt(self, prompt):
            raise StoreError("the store is damaged")

    class Probe(Feature):
        def commands(self):
            return [
                Command("ask", "Asks.", lambda text: f"chose {self.host.select(text, ['same', 'same'])}"),
                Command(
                    "say", "Says.", lambda text: text, lambda text: map(Completion, ["list", "list all"])
                ),
            ]

        def on_prompt(self, prompt):
            heard.append([message.text for message in self.memory.session.messages])
            return Injection("section", f"about {prompt}", {"ids": [1]}, "one\nline")

        def on_shutdown(self, reason):
            heard.append(reason)

    monkeypatch.setattr(session, "FEATURES", (Recall, Broken, Probe))
    return heard


def test_a_broken_feature_is_reported_once_and_the_others_go_on(events):
    with StandIn() as pi:
        pi.prompt("first")
        told = pi.prompt("second")
    assert told == {
        "section": "section",
        "message": "about second",
        "details": {"ids": [1]},
        "line": "one line",
    }
    assert pi.seen("notify") == [{"text": "earmark: the store is damaged", "level": "warning"}]


def test_other_calls_are_served_while_a_dialog_is_open(events):
    def answer(dialog):
        assert pi.call("prompt", text="meanwhile")["message"] == "about meanwhile"
        return dialog["options"][1]

    with StandIn() as pi:
        assert pi.command("/ask Which?", answer).endswith("chose 1")


def test_the_end_of_the_session_cancels_an_open_dialog(events):
    pi = StandIn()
    pi.send({"id": 100, "call": "command", "arguments": {"name": "ask", "text": "Which?"}})
    assert pi.receive()["action"] == "select"
    pi.send({"id": 101, "call": "shutdown", "arguments": {"reason": "new"}})
    assert [pi.receive(), pi.receive()] == [{"id": 100, "result": None}, {"id": 101, "result": None}]
    pi.vanish()
    assert events == ["new"]


def test_features_hear_when_pi_is_killed(events):
    StandIn().vanish()
    assert events == ["lost"]


def test_the_branch_arrives_in_parts(events):
    def said(text):
        return {"type": "message", "id": text, "message": {"role": "user", "content": text, "timestamp": 1}}

    with StandIn() as pi:
        for kept, added in [(0, "ab"), (2, "c"), (1, "d")]:
            news = {"id": pi.id, "kept": kept, "entries": [said(text) for text in added]}
            pi.send({"id": 100, "call": "prompt", "arguments": {"text": ""}, "session": news})
            while pi.receive().get("id") != 100:
                pass
    assert events[:3] == [["a", "b"], ["a", "b", "c"], ["a", "d"]]


@pytest.mark.parametrize(
    "line",
    [
        b"{torn",
        b"[1]",
        b"\xff\xfe",
        b"[" * 100_000,
        b'{"id": 7}',
        b'{"id": 7, "call": ["prompt"]}',
        b'{"id": 7, "call": "cancel_waits"}',
        b'{"id": 7, "call": "prompt", "arguments": {"text": 5}}',
        b'{"id": 7, "call": "settled", "session": {"id": "s", "kept": "all"}}',
    ],
    ids=lambda line: repr(line[:40]),
)
def test_a_bad_line_gets_an_error_and_the_bridge_lives_on(events, line):
    with StandIn() as pi:
        pi.send(line)
        assert "bug in earmark" not in pi.receive()["error"]
        assert pi.command("/say still here") == "still here"


def test_line_separators_pass_and_terminal_codes_do_not(events):
    with StandIn() as pi:
        request = {"id": 100, "call": "command", "arguments": {"name": "say", "text": "a\u2028b\x1b[201~c"}}
        pi.send(json.dumps(request, ensure_ascii=False).encode())
        assert pi.receive()["arguments"]["text"] == "a\nbc"


def test_completion_offers_nothing_once_enter_should_run_the_command(events):
    with StandIn() as pi:
        assert pi.complete("/say LI") == ["list", "list all"]
        assert pi.complete("/say list") == []
        assert pi.complete("/say list ") == ["list all"]


def test_a_taken_name_is_left_alone_announced_once_and_still_reachable(events):
    with StandIn(other_commands=["say"]) as pi:
        assert "say" not in pi.commands
        assert "/earmark say" in pi.notices()
        assert pi.command("/earmark say hello") == "hello"
        assert pi.complete("/earmark say list ") == ["say list all"]
    with StandIn(other_commands=["say"]) as again:
        assert again.notices() == ""


def test_dialogs_are_refused_without_a_user_interface(events):
    with StandIn(mode="print") as pi:
        assert "print mode has no dialogs" in pi.command("/ask Which?")


def test_an_extension_from_another_version_is_told_to_reinstall(monkeypatch):
    monkeypatch.setattr(session, "PROTOCOL", session.PROTOCOL + 1)
    with pytest.raises(BridgeError, match="earmark install pi"):
        StandIn()


def test_a_malformed_settings_file_is_named(events, project):
    (project / ".earmark.json").write_text("{oops")
    with StandIn() as pi:
        assert ".earmark.json, line 1" in pi.notices()
