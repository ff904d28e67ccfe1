"""The course of a conversation: which prompts asked for something, and what the agent answered."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from math import inf, sqrt
from typing import Literal, NamedTuple

from earmark.context.intent import pushes_back, read_intent
from earmark.history.model import Message
from earmark.search.wordlists import SMALL_TALK, STOP_WORDS

_LATEST_REQUESTS = 6
# Of a prompt's start, or an answer's end.
_READ_CHARACTERS = 500
_MOST_LAST_WORDS = 3
# A shorter reply to small talk is small talk too.
_PLEASANTRY_CHARACTERS = 80
# A shorter request may make sense only beside the question that it answers.
_TERSE_CHARACTERS = 60
# Of letters alone, and neither grammar nor small talk. No way to ask "where were we?" has so many.
_WORDS_OF_A_REQUEST = 6
# Those to the agent's own program, and the request by which it fills its prompt cache.
_COMMAND = r"Warmup|/(?:model|mode|effort|theme|thinking|name|rename|login|resume|clear|compact)(?: \S+)?"

# A "refusal" was typed on refusing a tool call or a plan, and a "choice" in reply to the agent's questions.
RequestKind = Literal["request", "correction", "refusal", "choice"]


class Request(NamedTuple):
    kind: RequestKind
    text: str
    time: int
    # The agent's question that it answers, where it would make no sense without.
    question: str = ""
    # The agent's last answer before the next request.
    reply: str = ""
    # Its place among all the requests, from 1.
    number: int = 0
    # The edits and commits that came before the next request.
    changes: int = 0


class Course(NamedTuple):
    """What was said, less small talk. The fields are as in `Digest`, but neither redacted nor bounded."""

    requests: list[Request]
    answer: Message | None
    last_words: list[Message]
    is_answered: bool


def course_of(messages: Sequence[Message], *, acted_at: Sequence[int], changed_at: Sequence[int]) -> Course:
    """The times are in order: those of all actions, and those of the edits and commits."""
    requests: list[Request] = []
    answer, last_words, is_answered = None, [], True
    # When the person said something that asks for nothing, like "thanks", with nothing left to do.
    small_talk_at: int | None = None
    last_reply = max((at for at, each in enumerate(messages) if each.role != "user"), default=-1)
    for at, message in enumerate(messages):
        is_open = bool(requests) and not requests[-1].reply
        if message.role == "user":
            before = messages[at - 1] if at else None
            new = _request_in(message, before, is_first=not requests, has_reply=at < last_reply)
            small_talk_at = None if new or is_open else message.time
            if new:
                # One that was interrupted is often sent again, with more.
                if is_open and new.text.startswith(requests[-1].text.rstrip(".?!")):
                    requests.pop()
                requests.append(new)
                is_answered = False
            continue
        is_answered = True
        if message.part == "narration":
            if small_talk_at is None or message.text.strip(".!").lower() not in SMALL_TALK:
                last_words.append(message)
            small_talk_at = None
        elif small_talk_at is None or not _is_pleasantry(message, small_talk_at, acted_at):
            if requests and not message.is_question:
                requests[-1] = requests[-1]._replace(reply=message.text)
            if not message.is_carried_plan:
                answer, last_words = message, []
    return Course(_numbered(requests, changed_at), answer, last_words[-_MOST_LAST_WORDS:], is_answered)


def _is_pleasantry(reply: Message, prompted_at: int, acted_at: Sequence[int]) -> bool:
    """A report like "Pushed." is as short as "You're welcome", but something was done before it."""
    has_acted = bisect_left(acted_at, prompted_at) < bisect_left(acted_at, reply.time)
    return len(reply.text) <= _PLEASANTRY_CHARACTERS and not has_acted


def _request_in(
    prompt: Message, before: Message | None, *, is_first: bool, has_reply: bool
) -> Request | None:
    """None for small talk, "go on", and a command to the agent's own program."""
    text = prompt.text.strip()
    if before and before.is_question:
        return Request("choice", text, prompt.time, before.text)
    if prompt.is_response:
        return Request("refusal", text, prompt.time)
    if re.fullmatch(_COMMAND, text):
        return None
    if re.fullmatch(r"/[\w:-]+", text):
        # Unless the agent knew it for a command, it was mistyped.
        return Request("request", text, prompt.time) if prompt.is_command else None
    question = ""
    if before and before.role != "user" and len(text) < _TERSE_CHARACTERS:
        question = closing_question(before.text)
    if not is_first and pushes_back(text) and (question or " " in text):
        return Request("correction", text, prompt.time, question)
    if _says_much(text) or read_intent(text, is_opening=True).subject:
        return Request("request", text, prompt.time, question)
    # A last "yes" that the agent never got to, as when its quota ran out, is what comes next.
    return Request("choice", text, prompt.time, question) if question and not has_reply else None


def _says_much(prompt: str) -> bool:
    """Most prompts do, and this is far quicker than reading their intent."""
    said = set(re.findall(r"[a-z]{3,}", prompt[:_READ_CHARACTERS].lower()))
    return len(said - STOP_WORDS - SMALL_TALK) >= _WORDS_OF_A_REQUEST


def closing_question(answer: str) -> str:
    sentence = re.split(r"\n|(?<=[.!?]) ", answer[-_READ_CHARACTERS:].strip())[-1]
    return sentence if sentence.rstrip("*_").endswith(("?", "？")) else ""


def _numbered(requests: Sequence[Request], changed_at: Sequence[int]) -> list[Request]:
    changes_before = [*(bisect_left(changed_at, request.time) for request in requests), len(changed_at)]
    return [
        request._replace(number=at + 1, changes=max(changes_before[at + 1] - changes_before[at], 0))
        for at, request in enumerate(requests)
    ]


def most_telling(requests: Sequence[Request], most: int) -> list[Request]:
    """In their order: the latest, and of the rest the first and those that corrected, said or changed the most."""

    def worth(request: Request) -> float:
        if request.number == 1:
            return inf
        objects = 4 if request.kind in ("correction", "refusal") else 0
        return objects + sqrt(request.changes) + min(len(request.text), 200) / 100

    latest = min(_LATEST_REQUESTS, most // 2)
    earlier = sorted(requests[:-latest], key=worth)[latest - most :]
    return sorted([*earlier, *requests[-latest:]], key=lambda request: request.number)
