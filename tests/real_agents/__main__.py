"""Runs the scenario in each agent, and prints a table of agent against step."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from real_agents import recordings, sandbox
from real_agents.agents import AGENTS
from real_agents.scenario import STEPS

_NAMES = [step.__name__ for step in STEPS]


def _row(title, version, cells):
    padded = (cell.ljust(len(name)) for cell, name in zip(cells, _NAMES, strict=True))
    return f"{title:<13}{version:<9}{'  '.join(padded)}".rstrip()


def _complaints(key, home):
    """For each step, why it failed, or None."""
    agent = AGENTS[key]
    try:
        sandbox.make_home(agent, home)
        sandbox.run_inside(agent, home, [sys.executable, "-m", "real_agents.scenario", key])
        return json.loads((home / "outcomes.json").read_text())
    except (OSError, subprocess.CalledProcessError) as error:
        return dict.fromkeys(_NAMES, f"it could not be run: {error}")


def main():
    parser = argparse.ArgumentParser(prog="scripts/test-agents", description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"{', '.join(AGENTS)}; all by default")
    parser.add_argument("--keep", action="store_true", help="keep the scratch homes of agents that pass too")
    parser.add_argument("--record", action="store_true", help="remake the fixtures of agents that pass")
    arguments = parser.parse_args()
    if unknown := set(arguments.agents) - set(AGENTS):
        parser.error(f"no such agent: {', '.join(sorted(unknown))}. There are: {', '.join(AGENTS)}")
    if not (shutil.which("unshare") and shutil.which("npm")):
        parser.error("this needs Linux with unshare and ip, and npm")

    print(_row("agent", "version", _NAMES), flush=True)
    notes, status = [], 0
    for key in arguments.agents or AGENTS:
        agent, home = AGENTS[key], Path(tempfile.mkdtemp(prefix=f"agent-{key}-")).resolve()
        complaints = _complaints(key, home)
        cells = ["FAIL" if complaint else "ok" for complaint in complaints.values()]
        print(_row(agent.title, agent.version, cells), flush=True)
        failures = [
            f"{agent.title}, {step}: {complaint}" for step, complaint in complaints.items() if complaint
        ]
        if failures:
            status = 1
        elif arguments.record:
            recordings.record(key, agent, home)
        if failures or arguments.keep:
            notes += [*failures, f"{agent.title}: log.txt and requests.jsonl are in {home}"]
        else:
            shutil.rmtree(home)
    if notes:
        print("", *notes, sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
