"""One line on what was done to the notes, in the person's language."""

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


def summary_of(event: str, about: str) -> str:
    return f"{_(LOG_LABELS[event])}: {about}"
