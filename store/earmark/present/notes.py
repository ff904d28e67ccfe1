"""The notes in words: what was done to them, and a logged session."""

from earmark import clock
from earmark.item import Item
from earmark.text.translate import _, later

# By the type that was logged, or the action of another tool.
LOG_LABELS = {
    "decision": later("Decision"),
    "gotcha": later("Gotcha"),
    "task": later("New TODO"),
    "done": later("Done"),
    "note": later("Note"),
    "question": later("Question"),
    "scope": later("Scope"),
    "goal": later("Goals"),
    "non_goal": later("Non-goals"),
    "tech": later("Tech stack"),
    "component": later("Components"),
    "reopen": later("Reopened"),
    "list": later("Open TODOs"),
    "clear": later("TODOs cleared"),
    "update": later("Session updated"),
    "end": later("Session ended"),
    "recall": later("Sections read"),
}
_CARD_LISTS = {"decisions": "Decisions", "files": "Files", "questions": "Open questions", "notes": "Notes"}


def summary_of(event: str, about: str) -> str:
    return f"{_(LOG_LABELS[event])}: {about}"


def session_for_draft(session: Item) -> str:
    """In punched-memory's form."""
    details = session.details
    facts = {"started": details["started"], "ended": details["ended"] or "(open)", "title": details["title"]}
    bullets = [f"- {name}: {value}" for name, value in facts.items() if value]
    parts = ["\n".join([f"## 🪡 Session {details['id']}", *bullets])]
    if details["summary"]:
        parts.append(f"### Summary\n{details['summary']}")
    for name, heading in _CARD_LISTS.items():
        items = [f"- `{item}`" if name == "files" else f"- {item}" for item in details[name]]
        if items:
            parts.append("\n".join([f"### {heading}", *items]))
    return "\n\n".join(parts) + "\n"


def local_time(iso: str | None) -> str:
    moment = clock.parse(iso)
    return "" if moment is None else clock.to_local(moment)
