"""What the person had asked for when an edit was made, and what they objected to."""

from collections.abc import Sequence
from typing import NamedTuple

from earmark.context.intent import pushes_back
from earmark.history.model import QUESTION_SUFFIX, RESPONSE_SUFFIX
from earmark.item import Item

# A prompt as short as "yes, go ahead" gives no reason.
_SHORTEST_REQUEST = 25


class Occasion(NamedTuple):
    request: Item | None
    # From the request to the person's first reaction to the edit, in the order said.
    objections: list[Item]


def occasion_of(edit: Item, conversation: Sequence[Item]) -> Occasion:
    messages = sorted(conversation, key=_time)
    if not edit.details.get("abandoned"):
        messages = [message for message in messages if not message.abandoned]
    prompts = [first for first in messages[:1] if _is_task(first) and _time(first) <= _time(edit)]
    objections: list[Item] = []
    is_asked = False
    for message in messages:
        if message.role == "user":
            answers_a_call = _entry(message).endswith(RESPONSE_SUFFIX)
            if not is_asked and (answers_a_call or pushes_back(message.text)):
                objections.append(message)
            elif not answers_a_call and _time(message) <= _time(edit):
                prompts.append(message)
            if _time(message) > _time(edit):
                break
        is_asked = _entry(message).endswith(QUESTION_SUFFIX)
    telling = [prompt for prompt in prompts if len(prompt.text) >= _SHORTEST_REQUEST] or prompts
    if not telling:
        # "Don't log passwords" objects to nothing when it opens the conversation.
        if objections and _time(objections[0]) <= _time(edit):
            return Occasion(objections[0], objections[1:])
        return Occasion(None, objections)
    request = telling[-1]
    return Occasion(request, [each for each in objections if _time(each) >= _time(request)])


def _is_task(opening: Item) -> bool:
    """A conversation may open with an approved plan, or with what a subagent was told, in place of a prompt."""
    return opening.role != "user" and opening.details.get("part") != "narration"


def _entry(message: Item) -> str:
    return str(message.details.get("entry", ""))


def _time(item: Item) -> int:
    return item.time or 0
