"""Commands and edits with their whole output or diff, plans with their tasks, conversations as their digest."""

import re
from collections.abc import Sequence

from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.memory import Memory

_NAMES_AN_ERROR = (
    r"(?im)^.*(?:error|fail|fatal|panic|not found|no such|denied|cannot|invalid|unknown|:\d+:\d+: )"
)


def is_excerpt(item: Item) -> bool:
    """Whether the rest of it has yet to be looked for."""
    has_more = item.kind in (*ACTION_KINDS, "plan") or is_listed_conversation(item)
    return has_more and "excerpt" not in item.details


def is_listed_conversation(item: Item) -> bool:
    """As opposed to a hidden one in the trash."""
    return item.kind == "conversation" and "prompts" in item.details


def lacks_rest(item: Item) -> bool:
    return "lacks_rest" in item.details


def excerpt_of(item: Item) -> str:
    """Its text as the index holds it."""
    return str(item.details.get("excerpt", item.text))


def command_and_error(command: Item) -> tuple[str, str]:
    text = excerpt_of(command)
    end = command.details.get("error_at", len(text))
    return text[:end].rstrip("\n"), text[end:]


def from_its_error(output: str) -> str:
    """An excerpt of a failure begins with some context, which would be all that a row has room for."""
    line = re.search(_NAMES_AN_ERROR, output)
    return output[line.start() :] if line else output


def made_whole(memory: Memory, items: Sequence[Item]) -> list[Item]:
    """Reads transcripts, so it belongs on the worker. Items of other kinds pass through."""
    excerpts = list(filter(is_excerpt, items))
    texts = memory.quoting.whole_texts(excerpts) if excerpts else {}
    return [_with_text(item, texts.get(item.id)) if is_excerpt(item) else item for item in items]


def _with_text(item: Item, text: str | None) -> Item:
    details = {**item.details, "excerpt": item.text}
    if text is None and item.kind in ACTION_KINDS:
        details["lacks_rest"] = True
    elif item.kind == "edit":
        details["is_diff"] = True
    return item._replace(text=text or item.text, details=details)
