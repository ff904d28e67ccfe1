"""What a conversation asked for and came to, as data. It is made from the transcript, with no model."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from heapq import merge
from itertools import pairwise
from typing import NamedTuple

from earmark import clock
from earmark.context.course import Request, RequestKind, course_of, most_telling
from earmark.context.excerpts import GAP, safe
from earmark.context.outcomes import (
    Commit,
    File,
    Run,
    commits_in,
    last_check,
    last_command,
    last_test,
    rewrites_history,
    summed,
)
from earmark.history.model import Conversation, Message, Reading, Step
from earmark.text.fences import code_blocks

# The most characters that are kept of each text.
REQUEST_CHARACTERS = 1500
_REPLY_CHARACTERS = 500
ANSWER_CHARACTERS = 3000
_SUMMARY_CHARACTERS = 5000
_LINE_CHARACTERS = 200
_PATH_CHARACTERS = 250
_MOST_REQUESTS = 40
_MOST_LISTED = 40
_WORDS_OF_A_GOAL = 3
# A shorter line of a summary is a heading.
_HEADING_CHARACTERS = 60
# A longer silence means that the person was away.
_LONGEST_PAUSE = 2 * clock.MINUTE
_SCRATCH = r"/(?:.*/)?(?:\.(?:claude|codex|gemini|pi)|scratchpad)/|(?:/private)?/tmp/[^/]+$"
_CLOSED = ("completed", "done", "cancelled", "deleted")


class Dated(NamedTuple):
    text: str
    time: int


class Digest(NamedTuple):
    """Every text in it is redacted and bounded."""

    conversation: Conversation
    # The key of its transcript.
    transcript: str = ""
    started: int = 0
    time: int = 0
    # How long it went on, less the pauses.
    duration: int = 0
    # All that the person typed, "yes" included.
    prompts: int = 0
    is_scripted: bool = False
    is_subagent: bool = False
    # The one that it carries on. Then the goal is from there, and so are the first requests, commits and files.
    continues: Conversation | None = None
    goal: str = ""
    # Of the conversation before, if this one asked about that and then made a request of its own.
    earlier_goal: str = ""
    # Its start was left out, since that came before an erasure.
    lacks_start: bool = False
    # Some of its messages or actions are hidden.
    has_gaps: bool = False
    # In the order made. Of very many, the most telling.
    requests: Sequence[Request] = ()
    # The agent's own, from its last compaction, and from when the person was away at the end.
    summary: Dated | None = None
    recap: str = ""
    # The last that was put to the person, or with which the conversation opened.
    plan: Dated | None = None
    # The agent's own list, if any of it is open.
    open_steps: Sequence[Step] = ()
    steps_time: int | None = None
    answer: Dated | None = None
    # What the agent said on its way to tool calls after that, if it stopped while at work.
    last_words: Sequence[str] = ()
    # If one came after the last answer.
    last_command: Run | None = None
    # The agent said something after the last request.
    is_answered: bool = True
    # The latest, in the order made.
    commits: Sequence[Commit] = ()
    commit_count: int = 0
    # A rebase or a reset came after the first of them.
    is_rewritten: bool = False
    # The most edited first.
    files: Sequence[File] = ()
    test: Run | None = None
    # The last build or lint, if no test came after it.
    check: Run | None = None

    @property
    def own_requests(self) -> list[Request]:
        return [request for request in self.requests if request.time >= self.started]

    @property
    def has_work(self) -> bool:
        """False for small talk, and for "where were we?" with its answer."""
        took_up_work = self.continues and (self.test or self.answer or self.last_words)
        return bool(self.own_requests or self.plan or self.files or self.commits or took_up_work)

    @property
    def opens_with_summary(self) -> bool:
        """Its transcript begins after a compaction."""
        return self.summary is not None and all(self.summary.time <= each.time for each in self.requests[:1])

    @property
    def ends_with_plan(self) -> bool:
        return self.plan is not None and self.answer is not None and self.plan.time == self.answer.time

    def edited_after(self, time: int) -> list[File]:
        """An agent's notes to itself and its scratch files outdate no test and belong in no commit."""
        # An edit that is dated after the end was made while the clock ran ahead.
        later = (file for file in self.files if time < file.time <= self.time)
        return [file for file in later if not re.match(_SCRATCH, file.path)]


def make_digest(reading: Reading, blanked: Callable[[str], str] = str) -> Digest:
    """The reading holds only what may be shown. `blanked` takes out what its texts repeat of purged ones."""
    is_subagent, reading = _is_subagent(reading), _own_part(reading)
    assert reading.conversation is not None

    def clean(text: str, most: int) -> str:
        return safe(blanked(text), most) if text else ""

    def dated(message: Message | None, most: int) -> Dated | None:
        return Dated(clean(message.text, most), message.time) if message else None

    def cleaned(run: Run | None) -> Run | None:
        if run is None:
            return None
        return run._replace(
            command=clean(run.command, _LINE_CHARACTERS), error=clean(run.error, _REPLY_CHARACTERS)
        )

    extras, messages = reading.extras, reading.messages
    commands = [action for action in reading.actions if action.kind == "command"]
    edits = [action for action in reading.actions if action.kind == "edit"]
    commits = commits_in(commands, extras.committing)
    changed_at = sorted([*(edit.time for edit in edits), *(commit.time for commit in commits)])
    said = list(merge(extras.bare_commands, messages, key=lambda message: message.time))
    course = course_of(
        said, acted_at=sorted(action.time for action in reading.actions), changed_at=changed_at
    )
    requests = course.requests
    # A request may be a bare command, which is no message.
    times = sorted({each.time for happened in (messages, reading.actions, requests) for each in happened})
    times = times[: bisect_left(times, True, key=clock.is_ahead)] or times
    summary = dated(extras.summary and _without_code(extras.summary), _SUMMARY_CHARACTERS)
    plans = [message for message in messages if message.is_plan]
    test = last_test(commands)
    check = last_check([action for action in commands if test is None or action.time > test.time])
    recap = extras.recap if extras.recap and times and extras.recap.time >= times[-1] else None
    name = reading.conversation.name
    return Digest(
        conversation=reading.conversation._replace(name=name and clean(name, _LINE_CHARACTERS)),
        started=times[0] if times else 0,
        time=times[-1] if times else 0,
        duration=sum(min(later - earlier, _LONGEST_PAUSE) for earlier, later in pairwise(times)),
        prompts=sum(message.role == "user" for message in messages),
        is_scripted=extras.is_scripted,
        is_subagent=is_subagent,
        goal=clean(_goal(summary, messages, requests), REQUEST_CHARACTERS),
        requests=[
            request._replace(
                text=_joined(request.kind, clean(request.text, REQUEST_CHARACTERS)),
                question=clean(request.question, _LINE_CHARACTERS),
                reply=clean(request.reply, _REPLY_CHARACTERS),
            )
            for request in most_telling(requests, _MOST_REQUESTS)
        ],
        summary=summary,
        recap=clean(recap.text, _REPLY_CHARACTERS) if recap else "",
        plan=dated(_without_code(plans[-1]), _SUMMARY_CHARACTERS) if plans else None,
        open_steps=[
            Step(clean(step.text, _LINE_CHARACTERS), clean(step.status, _LINE_CHARACTERS))
            for step in extras.steps[-_MOST_LISTED:]
            if step.text and step.status not in _CLOSED
        ],
        steps_time=extras.steps_time,
        answer=dated(course.answer, ANSWER_CHARACTERS),
        last_words=[clean(message.text, _REPLY_CHARACTERS) for message in course.last_words],
        last_command=cleaned(last_command(commands, after=course.answer.time if course.answer else 0)),
        is_answered=course.is_answered,
        commits=[
            each._replace(
                subject=clean(each.subject, _LINE_CHARACTERS), branch=clean(each.branch, _LINE_CHARACTERS)
            )
            for each in commits[-_MOST_LISTED:]
        ],
        commit_count=len(commits),
        is_rewritten=bool(commits) and rewrites_history(commands, since=commits[0].time),
        files=[
            file._replace(path=clean(file.path, _PATH_CHARACTERS))
            for file in summed(File(edit.subject, 1, edit.time) for edit in edits)
        ],
        test=cleaned(test),
        check=cleaned(check),
    )


def continued(earlier: Digest, digest: Digest) -> Digest:
    """The digest of a conversation that took up an earlier one, whose goal and requests still hold."""
    if not digest.time:
        return earlier._replace(
            conversation=digest.conversation, transcript=digest.transcript, continues=earlier.conversation
        )
    before = earlier.requests[-1].number if earlier.requests else 0
    own = [request._replace(number=before + request.number) for request in digest.requests]
    return digest._replace(
        continues=earlier.conversation,
        goal=earlier.goal or digest.goal,
        requests=most_telling([*earlier.requests, *own], _MOST_REQUESTS),
        summary=digest.summary or earlier.summary,
        plan=digest.plan or earlier.plan,
        commits=[*earlier.commits, *digest.commits][-_MOST_LISTED:],
        commit_count=earlier.commit_count + digest.commit_count,
        files=summed([*earlier.files, *digest.files]),
        test=digest.test or earlier.test,
    )


def _is_subagent(reading: Reading) -> bool:
    has_parent = reading.parent is not None or bool(reading.conversation and reading.conversation.parent)
    return has_parent or any(first.part == "subagent" for first in reading.messages[:1])


def _own_part(reading: Reading) -> Reading:
    """Without what its subagents said. A subagent's is without any copy of its parent's, and its task is the prompt."""
    if not _is_subagent(reading):
        return reading._replace(messages=[each for each in reading.messages if each.part != "subagent"])
    own = [each for each in reading.messages if each.part == "subagent"]
    return reading._replace(
        messages=[*(task._replace(role="user") for task in own[:1]), *own[1:]],
        actions=[each for each in reading.actions if each.by_subagent],
    )


def _without_code(account: Message) -> Message:
    """Of a long one. The code is in the files, and would take the room of the reasons."""
    if len(account.text) <= _SUMMARY_CHARACTERS:
        return account
    lines = account.text.split("\n")
    for block in reversed(code_blocks(lines)):
        if block.language and block.end < len(lines):
            lines[block.start - 1 : block.end + 1] = [GAP]
    return account._replace(text="\n".join(lines))


def _joined(kind: RequestKind, text: str) -> str:
    """A dialog's answers come one to a line."""
    return text.replace("\n", "; ") if kind == "choice" else text


def plan_title(plan: str) -> str:
    return re.sub(r"^[#\s]*(?:Plan ?: )?", "", plan).partition("\n")[0]


def _goal(summary: Dated | None, messages: Sequence[Message], requests: Sequence[Request]) -> str:
    """The summary is redacted already: one line of a key would not be known for a secret."""
    if summary and all(summary.time <= first.time for first in messages[:1]):
        # The first request here is only the next of many. The summary opens with what they were for.
        return next(
            (line for line in summary.text.split("\n") if len(line) > _HEADING_CHARACTERS), summary.text
        )
    if messages and messages[0].is_plan:
        return f"Carry out the plan: {plan_title(messages[0].text)}"
    asked = [request.text for request in requests if request.kind == "request"]
    telling = (text for text in asked[:3] if len(text.split(maxsplit=_WORDS_OF_A_GOAL)) >= _WORDS_OF_A_GOAL)
    return next(telling, asked[0] if asked else "")
