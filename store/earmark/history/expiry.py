"""Warning of the agents that delete their old conversations."""

from earmark.history.agents import all_agents
from earmark.settings import Settings
from earmark.system.paths import Paths


def advice(paths: Paths, settings: Settings) -> str | None:
    """What `status` should say if an agent in use is set to delete its conversations."""
    if settings["history.keepExpired"]:
        return None
    titles_by_days: dict[int, list[str]] = {}
    for agent in all_agents():
        if agent.expiry and agent.expiry.is_on(agent.home.in_use(paths)):
            titles_by_days.setdefault(agent.expiry.default_days, []).append(agent.title)
    if not titles_by_days:
        return None
    clauses = []
    for days, titles in titles_by_days.items():
        verb = "deletes" if len(titles) == 1 else "delete"
        clauses.append(f"{' and '.join(titles)} {verb} conversations after {days} days by default")
    return (
        f"{', '.join(clauses)}, and they then expire from earmark too. "
        "To keep their text, redacted: earmark config history.keepExpired true"
    )
