"""Planning to connect or disconnect an agent, and telling how each one stands. `plan.py` does the writing."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from earmark.errors import EarmarkError, explain
from earmark.history.agents import agent_named, all_agents
from earmark.system import Paths
from earmark_agent.connect import connector_of
from earmark_agent.connect.plan import Plan
from earmark_agent.connect.program import earmark_command, earmark_program
from earmark_agent.connect.setup import Part, Setup

_START_SECONDS = 30

State = Literal["absent", "not connected", "connected", "held back", "outdated", "unreadable"]


class Connection(NamedTuple):
    agent: str
    title: str
    state: State
    advice: str | None = None


def plan(paths: Paths, agent: str, *, adding: bool) -> Plan:
    connector, title = connector_of(agent), agent_named(agent).title
    wording = connector.after_install if adding else connector.after_uninstall
    notes = [note.format(title=title) for note in wording]
    return _plan_of(connector.parts(Setup(paths, agent)), adding=adding)._replace(notes=notes)


def connections(paths: Paths) -> list[Connection]:
    return [Connection(agent.name, agent.title, *_state(paths, agent.name)) for agent in all_agents()]


def start_failure(paths: Paths) -> str | None:
    """Why an agent could not start earmark by the commands that it is given, with none of this shell's variables."""
    for command in (earmark_program(), earmark_command()):
        try:
            done = subprocess.run(
                [*command, "--version"],
                env={"HOME": str(paths.home)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_START_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"`{shlex.join(command)}` does not start ({error})."
        if done.returncode:
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return f"`{shlex.join(command)}` does not start ({last_line})."
    return None


def _state(paths: Paths, agent: str) -> tuple[State, str | None]:
    """With the advice that goes with it."""
    install = f"`earmark install {agent}`"
    connector, setup = connector_of(agent), Setup(paths, agent)
    try:
        parts = connector.parts(setup)
        has_folder = parts[0].folder.is_dir() and connector.is_own_folder(setup)
        adding, removing = _plan_of(parts, adding=True), _plan_of(parts, adding=False)
    except (EarmarkError, OSError) as error:
        return "unreadable", explain(error)
    if adding.by_hand:
        return "unreadable", f"Its configuration cannot be edited; {install} says why."
    if not adding.pending:
        if obstacles := " ".join(connector.obstacles(setup)):
            return "held back", obstacles
        return "connected", None
    if removing.pending:
        return "outdated", f"Run {install} again."
    if has_folder or shutil.which(agent, path=paths.environ.get("PATH", "")):
        return "not connected", f"Run {install}."
    return "absent", None


def _plan_of(parts: Sequence[Part], *, adding: bool) -> Plan:
    plans = [part.plan(adding=adding) for part in parts]
    return Plan(
        changes=[change for one in plans for change in one.changes],
        by_hand=[advice for one in plans for advice in one.by_hand],
    )


def editor_advice(agents: Sequence[str]) -> str | None:
    keys = {key for agent in agents if (key := connector_of(agent).editor_key)}
    if not keys:
        return None
    key = keys.pop() if len(keys) == 1 else "the editor key"
    visual = "earmark-visual"
    if not shutil.which(visual):
        visual = shlex.quote(str(Path(sys.executable).with_name(visual)))
    return f"To open the picker with {key} there, export VISUAL={visual} in your shell's profile."
