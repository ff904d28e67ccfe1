"""Planning to connect or disconnect an agent, and telling how each one stands. `plan.py` does the writing."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from earmark.errors import EarmarkError, explain
from earmark.history.agents import agent_named, all_agents
from earmark.system import Paths
from earmark_agent.connect import connector_of
from earmark_agent.connect.plan import Plan
from earmark_agent.connect.setup import Part, Setup

State = Literal["absent", "not connected", "connected", "outdated", "unreadable"]


class Connection(NamedTuple):
    agent: str
    title: str
    state: State
    advice: str | None = None


def plan(paths: Paths, agent: str, *, adding: bool) -> Plan:
    connector, title = connector_of(agent), agent_named(agent).title
    wording = connector.after_install if adding else connector.after_uninstall
    notes = [note.format(title=title) for note in wording]
    if adding and connector.editor_key:
        notes.append(_editor_advice(connector.editor_key))
    return _plan_of(_parts(paths, agent), adding=adding)._replace(notes=notes)


def connections(paths: Paths) -> list[Connection]:
    return [Connection(agent.name, agent.title, *_state(paths, agent.name)) for agent in all_agents()]


def _state(paths: Paths, agent: str) -> tuple[State, str | None]:
    """With the advice that goes with it."""
    install = f"`earmark install {agent}`"
    try:
        parts = _parts(paths, agent)
        adding, removing = _plan_of(parts, adding=True), _plan_of(parts, adding=False)
    except (EarmarkError, OSError) as error:
        return "unreadable", explain(error)
    if adding.by_hand:
        return "unreadable", f"Its configuration cannot be edited; {install} says why."
    if not adding.pending:
        return "connected", None
    if removing.pending:
        return "outdated", f"Run {install} again."
    if parts[0].folder.is_dir() or shutil.which(agent, path=paths.environ.get("PATH", "")):
        return "not connected", f"Run {install}."
    return "absent", None


def _parts(paths: Paths, agent: str) -> Sequence[Part]:
    return connector_of(agent).parts(Setup(paths, agent))


def _plan_of(parts: Sequence[Part], *, adding: bool) -> Plan:
    plans = [part.plan(adding=adding) for part in parts]
    return Plan(
        changes=[change for one in plans for change in one.changes],
        by_hand=[advice for one in plans for advice in one.by_hand],
    )


def _editor_advice(key: str) -> str:
    visual = "earmark-visual"
    if not shutil.which(visual):
        visual = shlex.quote(str(Path(sys.executable).with_name(visual)))
    return f"To open the picker with {key} there, export VISUAL={visual} in your shell's profile."
