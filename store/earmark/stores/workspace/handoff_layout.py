"""The labels of a handoff's text. Only an erasure reads by them, since earlier versions are kept as text alone."""

import re
from collections.abc import Iterable

from earmark.text.clean import one_line

LABELS = (
    GOAL := "Goal",
    NOTE := "Note",
    LAST_CHANGE := "Last request that changed files",
    REQUEST := "Last request",
    UNANSWERED := "Last request, unanswered",
    QUESTION := "That was in reply to",
    OUTCOME := "Outcome",
    LAST_WORDS := "Stopped while at work, after saying",
    PLAN := "Plan",
    TASKS := "Open tasks",
    DECISIONS := "Decisions",
    PROGRESS := "Progress",
    STEPS := "Open on the agent's own list",
    CHECKS := "Last checks",
    COMMITS := "Last commits",
    FILES := "Files touched",
    EARLIER_GOAL := "It opened by recalling this earlier work",
    EARLIER := "Earlier requests",
    SUMMARY := "The agent's summary",
    MORE := "More",
)
_NOT_SAID = (PLAN, TASKS, DECISIONS, PROGRESS, MORE)


def said_in(handoff_text: str) -> list[str]:
    """What it took from the conversation and the note, without labels: all but the records that it lists."""
    said, label = [], NOTE
    for line in handoff_text.split("\n"):
        opening, colon, rest = line.partition(":")
        if colon and opening in LABELS:
            label = opening
        elif line.startswith("- ") and label != NOTE:
            rest = line.removeprefix("- ")
        else:
            label, rest = NOTE, line
        if label == FILES:
            said += re.sub(r" and \d+ more$", "", rest).split(", ")
        elif label not in _NOT_SAID:
            said.append(rest)
    return [one_line(part) for part in said if part.strip()]


def passages_in(versions: Iterable[str]) -> list[str]:
    """What is said in them, less single words, which other texts hold by chance."""
    return [part for text in versions for part in said_in(text) if " " in part]
