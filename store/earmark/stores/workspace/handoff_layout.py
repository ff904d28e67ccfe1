"""The labels of a stored handoff's text, and reading it back by them."""

import re

from earmark.item import Item
from earmark.text.clean import one_line

GOAL = "Goal"
NOTE = "Note"
REQUEST = "Last request"
UNANSWERED = "Last request, unanswered"
OUTCOME = "Outcome"
PLAN = "Plan"
FILES = "Files touched"
HEADINGS = TASKS, DECISIONS, PROGRESS = "Open tasks:", "Decisions:", "Progress:"


def part_of(handoff: Item, label: str) -> str:
    lines = (line.partition(": ") for line in handoff.text.split("\n"))
    return next((text for own, _, text in lines if own == label), "")


def said_in(handoff_text: str) -> list[str]:
    """What it took from the conversation and the note, without labels: all but the records that it lists."""
    said, is_listing = [], False
    for line in handoff_text.split("\n"):
        label, _, rest = line.partition(": ")
        is_listing = line in HEADINGS or label == PLAN or (is_listing and line.startswith("- "))
        if label == FILES:
            said += re.sub(r" and \d+ more$", "", rest).split(", ")
        elif not is_listing:
            said.append(rest if label in (GOAL, NOTE, REQUEST, UNANSWERED, OUTCOME) else line)
    return [one_line(part) for part in said if part.strip()]
