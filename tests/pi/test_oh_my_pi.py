"""oh-my-pi takes pi's extension, and may share pi's folder."""

import json

from earmark.system.paths import Paths
from earmark_agent.connect import installer
from support.doors import ask, run
from support.host import StandIn
from support.pi import RealPi


def connected():
    return [found.agent for found in installer.connections(Paths.of_user()) if found.state == "connected"]


def test_its_session_is_briefed_and_handed_off_as_its_own_and_gets_no_tools():
    run("remember", "Tabs are four spaces wide.", "--pin")
    with StandIn(agent="omp") as omp:
        told = omp.prompt("Rework the billing module.")
    assert "four spaces" in told["section"]
    assert omp.tools == {}
    assert [handoff["agent"] for handoff in ask("search", "", "--kind", "handoff")] == ["omp"]


def test_in_a_shared_folder_the_extension_serves_those_connected_and_goes_with_the_last(monkeypatch):
    run("remember", "Tabs are four spaces wide.", "--pin")
    with RealPi() as pi:
        monkeypatch.setenv("PI_CODING_AGENT_DIR", str(pi.agent))
        # As the first release wrote it.
        installation = json.loads((pi.extension / "earmark.json").read_text())
        del installation["agents"]
        (pi.extension / "earmark.json").write_text(json.dumps(installation))

        run("install", "omp")
        assert connected() == ["pi", "omp"]
        run("uninstall", "omp")
        assert connected() == ["pi"]

        run("install", "omp")
        run("uninstall", "pi")
        assert connected() == ["omp"]
        pi.print("Hello")
        assert "four spaces" not in pi.model.heard()

        run("uninstall", "omp")
        assert not pi.extension.exists()
