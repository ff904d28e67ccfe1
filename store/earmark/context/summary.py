"""The wording of a handoff, put together from a conversation without a model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from earmark.context.intent import read_intent
from earmark.context.relevance import FINISHED
from earmark.history.model import Message
from earmark.item import Item, derived_id, without_our_text
from earmark.policy import redacted
from earmark.stores.workspace import handoff_layout as layout
from earmark.stores.workspace.plans import Plan
from earmark.text.attached import as_typed
from earmark.text.clean import one_line, preview, printable

MOST_FILES = 20
_MOST_LISTED = 8
_REQUEST_CHARACTERS = 300
_OUTCOME_CHARACTERS = 700
_LISTED_CHARACTERS = 160
# Secrets are looked for well past the cut, so that none is cut in half and missed.
_READ_CHARACTERS = 20_000
# A shorter reply to small talk is small talk too.
_PLEASANTRY_CHARACTERS = 80


class Story(NamedTuple):
    """What a conversation was about. Each part is one redacted line, or empty."""

    goal: str
    # The latest request, if it is not the first.
    request: str
    outcome: str
    is_answered: bool


def read_story(messages: Sequence[Message]) -> Story:
    prompts = [at for at, message in enumerate(messages) if message.role == "user"]

    def has_subject(at: int) -> bool:
        return bool(read_intent(messages[at].text, is_opening=True).subject)

    first = next(filter(has_subject, prompts), None)
    last = next(filter(has_subject, reversed(prompts)), None)
    small_talk_from = next((at for at in prompts if last is None or at > last), len(messages))
    replies = [
        at
        for at, message in enumerate(messages)
        if message.role == "assistant"
        and (at < small_talk_from or len(message.text) > _PLEASANTRY_CHARACTERS)
    ]
    return Story(
        "" if first is None else _gist(messages[first].text, _REQUEST_CHARACTERS),
        "" if last is None or last == first else _gist(messages[last].text, _REQUEST_CHARACTERS),
        _gist(messages[replies[-1]].text, _OUTCOME_CHARACTERS) if replies else "",
        last is None or any(message.role == "assistant" for message in messages[last:]),
    )


def _gist(text: str, length: int) -> str:
    return redacted(preview(redacted(printable(text[:_READ_CHARACTERS])), length))


def gists_of(message: str) -> list[str]:
    """All that a handoff may repeat of a message, as a request or as an outcome, less any ellipsis."""
    text = without_our_text(message)
    gists = _gist(as_typed(text), _REQUEST_CHARACTERS), _gist(text, _OUTCOME_CHARACTERS)
    return [gist.removesuffix("…").removesuffix(":") for gist in gists]


def title_of(item: Item) -> str:
    return _gist(item.text.strip().partition("\n")[0], _LISTED_CHARACTERS)


def compose(
    story: Story, note: str, plan: Plan | None, made: Sequence[Item], files: Sequence[str]
) -> tuple[str, dict[str, str]]:
    """The text, the most needed first, and for each record that it lists a digest of that line."""
    request = layout.REQUEST if story.is_answered else layout.UNANSWERED
    parts = {
        layout.GOAL: story.goal,
        layout.NOTE: note,
        request: story.request,
        layout.OUTCOME: story.outcome,
    }
    lines = [f"{label}: {text}" for label, text in parts.items() if text]
    lists = {
        layout.TASKS: [
            *(plan.open_tasks if plan else ()),
            *(i for i in made if i.kind == "todo" and i.status == "open"),
        ],
        layout.DECISIONS: [item for item in made if item.kind == "decision"],
        layout.PROGRESS: [item for item in made if item.kind == "progress"],
    }
    mentions = {}
    if plan:
        lines.append(_line(plan.item))
        mentions[plan.item.id] = derived_id(lines[-1])
    for heading, items in lists.items():
        if items:
            lines.append(heading)
        for item in items[:_MOST_LISTED]:
            lines.append(_line(item))
            mentions[item.id] = derived_id(lines[-1])
        if len(items) > _MOST_LISTED:
            lines.append(f"- and {len(items) - _MOST_LISTED} more")
    if files:
        names = [preview(redacted(one_line(name)), _LISTED_CHARACTERS) for name in files[-MOST_FILES:]]
        more = f" and {len(files) - MOST_FILES} more" if len(files) > MOST_FILES else ""
        lines.append(f"{layout.FILES}: {', '.join(names)}{more}")
    return "\n".join(lines), mentions


def _line(item: Item) -> str:
    if item.kind == "plan":
        return f"{layout.PLAN}: {title_of(item)}"
    state = "" if item.status in (None, "pending", "open") else str(item.status).replace("_", " ")
    if reason := item.details.get("reason"):
        state += f": {_gist(str(reason), _LISTED_CHARACTERS)}"
    return f"- {title_of(item)}" + (f" ({state})" if state else "")


def still_true(handoff: Item, mentioned: Iterable[Item]) -> str:
    """Its text with the listed records as they are now, less those that were finished or forgotten since."""
    now = {
        item.id: _line(item) for item in mentioned if item.kind == "progress" or item.status not in FINISHED
    }
    replacements = {digest: now.get(id_) for id_, digest in handoff.details.get("mentions", {}).items()}
    lines = (replacements.get(derived_id(line), line) for line in handoff.text.split("\n"))
    return _without_bare_headings(list(filter(None, lines)))


def shortenings(text: str) -> Iterator[str]:
    """The text, then with ever fewer of its last lines."""
    lines = text.split("\n")
    for count in range(len(lines), 0, -1):
        yield _without_bare_headings(lines[:count])


def _without_bare_headings(lines: list[str]) -> str:
    pairs = zip(lines, [*lines[1:], ""], strict=False)
    return "\n".join(
        line for line, following in pairs if line not in layout.HEADINGS or following.startswith("- ")
    )
