"""A digest in words: in full, for a person or for the agent that carries on."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from earmark import clock
from earmark.context.block import without_block_tags
from earmark.context.course import Request, closing_question, most_telling
from earmark.context.digest import Digest
from earmark.context.excerpts import GAP, as_line, shortened
from earmark.context.outcomes import Commit, Run
from earmark.history.agents import MODULES, agent_named
from earmark.history.model import Conversation, Step
from earmark.item import BLOCK_TAG, DIGEST_MARK, derived_id
from earmark.policy import redacted
from earmark.text.clean import counted, one_line, preview

MAX_CHARACTERS = 12_000
_ADVICE = (
    "The digest of an earlier conversation, as context only: the user, the code and tool output outrank it."
)
# Every part is given one share of its usual room, which shrinks until the whole fits.
_MOST_SHARE, _LEAST_SHARE = 2.0, 0.1
_LATEST_REQUESTS = 3
_MOST_FILES = 24
_GOAL_CHARACTERS = 700
_NO_GOAL = "none was stated"
_STATES = {"ok": "passed", "failed": "FAILED", "unknown": "has no known result"}
_MARK = rf'{DIGEST_MARK}"(\w+)">(?:(?s:.{{0,1500}}?)[\r\n]Goal: ([^\r\n]+))?'


def full_text(digest: Digest) -> str:
    """Markdown in a marked block, which is never indexed when it comes back in a transcript."""
    share = _MOST_SHARE
    while True:
        sections = ("\n".join(lines) for lines in _sections(digest, share) if len(lines) > 1)
        text = _marked(digest, "\n\n".join([_ADVICE, *sections]))
        if len(text) <= MAX_CHARACTERS or share < _LEAST_SHARE:
            return text
        share *= 0.9 * MAX_CHARACTERS / len(text)


def unmarked_text(digest: Digest) -> str:
    """The same for the screen, without the block's tags and its advice to a model."""
    return full_text(digest).partition("\n\n")[2].rpartition("\n")[0]


def opening_prompt(digest: Digest, file: Path) -> str:
    """Names the file with the full text, and holds none of it. By its mark, the next digest keeps the goal."""
    return _marked(
        digest, f"Read {file}, the digest of an earlier conversation, and carry on where that stopped."
    )


def mark_of(transcript: str) -> str:
    return derived_id("digest", transcript)


def mark_in(prompt: str) -> tuple[str, str] | None:
    """The mark of the digest that a prompt holds, and the goal that it states, for when its source is gone."""
    found = re.search(_MARK, prompt) if DIGEST_MARK in prompt else None
    return (found[1], (found[2] or "").removeprefix(_NO_GOAL)) if found else None


def _marked(digest: Digest, body: str) -> str:
    return f'{DIGEST_MARK}"{mark_of(digest.transcript)}">\n{without_block_tags(body)}\n</{BLOCK_TAG}>'


def _sections(digest: Digest, share: float) -> Iterator[list[str]]:
    """Each opens with its heading."""

    def room(usual: int) -> int:
        return max(int(usual * share), 2)

    yield [*_source(digest), f"Goal: {_goal(digest) or _NO_GOAL}", f"State: {'; '.join(_state(digest))}."]
    course = [["## What was asked, and answered", *_requests(digest, share)]]
    if summary := digest.summary:
        heading = f"## The agent's own summary, {_when(digest, summary.time)}"
        if digest.answer and digest.answer.time > summary.time:
            heading += "; what it calls pending or next may have been done since"
        course.insert(0 if digest.opens_with_summary else 1, [heading, _quoted(summary.text, room(2800))])
    yield from course
    if (plan := digest.plan) and not digest.ends_with_plan:
        yield [f"## The plan, {_when(digest, plan.time)}", _quoted(plan.text, room(1400))]
    yield ["## Commits made, the latest last", *_commits(digest, room(12))]
    files = [f"{one_line(file.path)} ({file.edits})" for file in digest.files]
    yield [
        "## Files changed, with the number of edits",
        *_bullets(listed(files, min(max(room(18), 3), _MOST_FILES))),
    ]
    yield ["## Checks", *_checks(digest, room(400))]
    steps = [step_text(step) for step in digest.open_steps]
    yield [_steps_heading(digest), *_bullets(listed(steps, room(12)))]
    yield ["## Where it stopped", *_ending(digest, room(2200))]
    yield [
        "## More",
        f"`earmark show {_session(digest.conversation)}` prints the whole conversation. "
        "Scripts, rebases and later work may have changed more: see `git status` and `git log`.",
    ]


def _goal(digest: Digest) -> str:
    return as_line(digest.goal, _GOAL_CHARACTERS)


def _state(digest: Digest) -> Iterator[str]:
    """At a glance. The sections tell the rest."""
    if not digest.is_answered:
        yield "the last request has no answer"
    elif digest.last_words or digest.last_command:
        yield "it stopped while at work"
    elif digest.ends_with_plan:
        yield "a plan was put to the user"
    elif digest.answer and closing_question(digest.answer.text):
        yield "it ends with a question to the user"
    else:
        yield "it ends with an answer" if digest.answer else "nothing was answered"
    if digest.files:
        yield f"{counted(len(digest.files), 'file')} changed"
        if not digest.commits:
            yield "no commit was seen"
    if digest.commits:
        later = digest.edited_after(digest.commits[-1].time)
        yield counted(digest.commit_count, "commit") + (", and edits after the last" if later else "")
    if digest.test and digest.test.status == "failed":
        yield (
            "the last command line with tests in it failed"
            if digest.test.is_shared
            else "the last test run failed"
        )
    if digest.check and digest.check.status == "failed":
        yield "the last build or lint failed"


def _steps_heading(digest: Digest) -> str:
    """Agents often do the work and leave the list as it was."""
    heading, time = "## Still open on the agent's own list", digest.steps_time
    if time is None:
        return heading
    is_overtaken = digest.edited_after(time) or any(commit.time > time for commit in digest.commits)
    return f"{heading}, {_when(digest, time)}" + ("; later work may have done some" if is_overtaken else "")


def _source(digest: Digest) -> list[str]:
    conversation, age = digest.conversation, clock.age(digest.time)
    facts = [_named_with_id(conversation), counted(digest.prompts, "prompt")]
    if digest.time:
        facts.append(
            f"last active {clock.to_local(digest.time)} ({'just now' if age == 'now' else f'{age} ago'})"
        )
    lines = [f"Source: {', '.join(facts)}"]
    if conversation.name:
        lines.append(f"Title: {one_line(conversation.name)}")
    if conversation.cwd:
        branch = f", on the branch {conversation.branch}" if conversation.branch not in (None, "HEAD") else ""
        lines.append(f"Directory: {preview(redacted(conversation.cwd + branch), 300)}")
    if digest.continues and digest.continues.session:
        lines.append(f"Continues: {_named_with_id(digest.continues)}, whose work is included")
    if digest.earlier_goal:
        lines.append(f"It opened by recalling this earlier work: {as_line(digest.earlier_goal, 300)}")
    return lines


def _named_with_id(conversation: Conversation) -> str:
    return f"{named(conversation)} {_session(conversation)}"


def named(conversation: Conversation) -> str:
    agent = agent_named(conversation.agent).title if conversation.agent in MODULES else conversation.agent
    return f"{agent} conversation"


def _session(conversation: Conversation) -> str:
    return preview(conversation.session, 100)


def _requests(digest: Digest, share: float) -> Iterator[str]:
    shown = most_telling(digest.requests, max(int(28 * share), 2 * _LATEST_REQUESTS))
    if shown and len(shown) < shown[-1].number:
        yield f"{len(shown)} of {shown[-1].number} requests; the numbers show the gaps."
    changing = [request for request in shown if request.changes]
    for request in shown:
        is_latest = request in shown[-_LATEST_REQUESTS:] or request in changing[-1:]
        most = max(int(700 * share), 400) if is_latest else max(int(240 * share), 120)
        text = _request_text(request, most)
        if request.text == digest.goal and len(text) > 80 and not (is_latest and GAP in _goal(digest)):
            text = "The goal above."
        yield f"{request.number}) {text}"
        is_last_answer = digest.answer and digest.answer.text[:80] == request.reply[:80]
        if request.reply and not is_last_answer and (is_latest or share > 0.5):
            yield f"   → {as_line(_plain(request.reply), int((400 if is_latest else 160) * share))}"


def _request_text(request: Request, most: int) -> str:
    text = as_line(request.text, most)
    if request.question:
        return f"[asked “{one_line(request.question)}”] {text}"
    if request.kind == "refusal":
        return f"[refusing what the agent proposed] {text}"
    return f"[correcting] {text}" if request.kind == "correction" else text


def _when(digest: Digest, time: int) -> str:
    before = [request for request in digest.requests if request.time <= time]
    return f"from after request {before[-1].number}" if before else "from the start"


def _quoted(text: str, most: int) -> str:
    """Its own headings must not pass for ours, nor the two sides of a gap for one line."""
    lines = shortened(_plain(text), most).replace(f" {GAP} ", f"\n{GAP}\n").split("\n")
    return "\n".join(f"> {line}" for line in lines if line.strip())


def _plain(answer: str) -> str:
    """Without the targets of links to files, and the directives by which Codex's app draws its buttons."""
    return re.sub(r"(?m)\[([^\]\n]+)\]\((?!https?:)[\w./:@-]+\)|^::[\w-]+\{.*\}$", r"\1", answer)


def _bullets(entries: Sequence[str]) -> list[str]:
    return [f"- {entry}" for entry in entries]


def listed(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], f"and {len(lines) - most} more"] if len(lines) > most else list(lines)


def step_text(step: Step) -> str:
    state = "" if step.status in ("", "pending") else f" ({one_line(step.status).replace('_', ' ')})"
    return one_line(step.text) + state


def commit_text(commit: Commit) -> str:
    amends = " (amending the one before)" if commit.amends else ""
    return f"{commit.id[:8]} {one_line(commit.subject)}{amends}".lstrip()


def _commits(digest: Digest, most: int) -> Iterator[str]:
    shown = digest.commits[-most:]
    if digest.commit_count > len(shown):
        yield f"({digest.commit_count - len(shown)} left out)"
    yield from (f"- {commit_text(commit)}" for commit in shown)
    # Codex notes only the branch on which it began, and any agent may commit in another worktree.
    if shown and shown[-1].branch not in ("", digest.conversation.branch):
        yield f"The last was made on the branch {shown[-1].branch}."
    if digest.is_rewritten:
        yield "A rebase or a reset came among or after these, so `git log` may differ."
    if shown and (later := digest.edited_after(shown[-1].time)):
        names = ", ".join(one_line(file.path) for file in later[:3]) + (", …" if len(later) > 3 else "")
        yield f"Edited after the last of these: {names}"


def run_text(digest: Digest, run: Run) -> str:
    later = digest.edited_after(run.time)
    since = f"{counted(len(later), 'file')} edited after it" if later else "no edits after it"
    doubt = (
        ", though perhaps in another part of that line" if run.status == "failed" and run.is_shared else ""
    )
    return f"`{one_line(run.command)}` {_STATES[run.status]}{doubt}; {since}."


def _checks(digest: Digest, most: int) -> Iterator[str]:
    if digest.files and not digest.test:
        yield "No test run was seen."
    for label, run in (("Last test run", digest.test), ("Last build or lint", digest.check)):
        if run:
            yield f"{label}: {run_text(digest, run)}"
            if run.error:
                yield _quoted(run.error, most)


def _ending(digest: Digest, most: int) -> Iterator[str]:
    is_overtaken = digest.last_words or not digest.is_answered
    if answer := digest.answer:
        what = "plan" if digest.ends_with_plan else "last answer"
        yield f"The agent's {what}, {_when(digest, answer.time)}{', which more followed' if is_overtaken else ''}:"
        yield _quoted(answer.text, most // 3 if is_overtaken and not digest.ends_with_plan else most)
    if digest.last_words:
        yield "It stopped while at work, with no closing answer. Its last words were:"
        yield from (f"> {as_line(_plain(words), most // 6)}" for words in digest.last_words)
    if command := digest.last_command:
        yield f"Its last command, after that: `{one_line(command.command)}`, which {_STATES[command.status]}."
    if not digest.is_answered:
        yield f"Request {digest.requests[-1].number} has no answer."
    if digest.recap:
        yield f"The agent's recap: {one_line(digest.recap)}"
