"""A digest in short, with the project's open records: a handoff."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from earmark.context.course import Request, closing_question, most_telling
from earmark.context.digest import ANSWER_CHARACTERS, REQUEST_CHARACTERS, Digest, plan_title
from earmark.context.digest_text import commit_text, listed, named, run_text, step_text
from earmark.context.excerpts import GAP, as_line, safe
from earmark.context.outcomes import subjects_in
from earmark.context.relevance import FINISHED
from earmark.item import Item, derived_id, without_our_text
from earmark.stores.workspace import handoff_layout as layout
from earmark.stores.workspace.plans import Plan
from earmark.text.attached import as_typed
from earmark.text.clean import one_line, preview

_MOST_FILES = 20
_MOST_LISTED = 8
_MOST_COMMITS = 5
_MOST_EARLIER = 6
_SHORT_REQUEST = 300
_SHORT_ANSWER = 700
_LISTED_CHARACTERS = 160
# Without its answer, a shorter request tells nothing.
_LEAST_TELLING = 12


class ShortDigest(NamedTuple):
    """What a handoff keeps of a digest, as `details["digest"]`. Each text is one line, or empty."""

    goal: str
    earlier_goal: str
    # The last request that changed anything, if later ones did not.
    last_change: str
    # The latest request, if it is not the goal, and the agent's question that it answers.
    request: str
    question: str
    is_unanswered: bool
    outcome: str
    # If the agent stopped while at work.
    last_words: str
    open_steps: Sequence[str]
    checks: Sequence[str]
    commits: Sequence[str]
    files: Sequence[str]
    file_count: int
    earlier_requests: Sequence[str]
    summary: str
    # Where to read on, if much was left out.
    more: str


def in_short(digest: Digest) -> ShortDigest:
    requests = [request for request in digest.requests if request.text != digest.goal]
    last = requests.pop() if requests and requests[-1] is digest.requests[-1] else None
    changing = [request for request in digest.requests if request.changes][-1:]
    last_change = next((request for request in changing if request in requests), None)
    others = [
        request for request in requests if request is not last_change and len(request.text) >= _LEAST_TELLING
    ]
    earlier = most_telling(others, _MOST_EARLIER)
    answer = digest.answer
    if answer and digest.last_words and (answer.time < (last.time if last else 0) or digest.ends_with_plan):
        answer = None
    summary = digest.recap or (digest.summary.text if digest.summary else "")
    source = digest.conversation
    more = f"`earmark continue {preview(source.session, 100)} --print` tells more of this {named(source)}."
    return ShortDigest(
        goal=as_line(digest.goal, _SHORT_REQUEST),
        earlier_goal=as_line(digest.earlier_goal, _SHORT_REQUEST),
        last_change=_request_line(last_change, _SHORT_REQUEST),
        request=_request_line(last, _SHORT_REQUEST),
        question=_occasion(last),
        is_unanswered=not digest.is_answered,
        outcome=as_line(answer.text, _SHORT_ANSWER) if answer else "",
        last_words=as_line(digest.last_words[-1], _LISTED_CHARACTERS) if digest.last_words else "",
        open_steps=listed([step_text(step) for step in digest.open_steps], _MOST_LISTED),
        checks=[run_text(digest, run) for run in (digest.test, digest.check) if run],
        commits=[commit_text(commit) for commit in digest.commits[-_MOST_COMMITS:]],
        files=[one_line(file.path) for file in digest.files[:_MOST_FILES]],
        file_count=len(digest.files),
        earlier_requests=[_request_line(request, _LISTED_CHARACTERS) for request in earlier],
        summary=as_line(summary, _SHORT_ANSWER),
        more=more if len(requests) > _MOST_EARLIER or len(summary) > _SHORT_ANSWER or digest.plan else "",
    )


def _occasion(request: Request | None) -> str:
    if request and request.kind == "refusal":
        return "a step that the agent proposed, and the user refused"
    return one_line(request.question) if request else ""


def _request_line(request: Request | None, most: int) -> str:
    return as_line(request.text, most) if request else ""


def gists_of(message: str) -> list[str]:
    """All that a handoff of any release may repeat of a message or a command, less any ellipsis."""
    text = without_our_text(message)
    request, answer = safe(as_typed(text), REQUEST_CHARACTERS), safe(text, ANSWER_CHARACTERS)
    gists = [
        preview(request, _SHORT_REQUEST),
        preview(request.replace("\n", "; "), _SHORT_REQUEST),
        preview(answer, _SHORT_ANSWER),
        *as_line(request, _SHORT_REQUEST).split(GAP),
        *as_line(answer, _SHORT_ANSWER).split(GAP),
        closing_question(answer),
        *subjects_in(answer),
    ]
    if answer.startswith("#"):
        gists.append(plan_title(answer))
    return [gist.strip().removesuffix("…").removesuffix(":") for gist in gists]


def title_of(item: Item) -> str:
    return one_line(safe(item.text.strip().partition("\n")[0], _LISTED_CHARACTERS))


def short_text(
    short: ShortDigest, note: str, plan: Plan | None, made: Sequence[Item]
) -> tuple[str, dict[str, str]]:
    """The text, the most needed first, and for each record that it lists a hash of that line."""
    todos = [item for item in made if item.kind == "todo" and item.status == "open"]
    records = {
        layout.TASKS: [*(plan.open_tasks if plan else ()), *todos],
        layout.DECISIONS: [item for item in made if item.kind == "decision"],
        layout.PROGRESS: [item for item in made if item.kind == "progress"],
    }
    files = ", ".join(short.files)
    if short.file_count > len(short.files):
        files += f" and {short.file_count - len(short.files)} more"
    parts: dict[str, str | Sequence[str]] = {
        layout.GOAL: short.goal,
        layout.NOTE: note,
        layout.LAST_CHANGE: short.last_change,
        layout.UNANSWERED if short.is_unanswered else layout.REQUEST: short.request,
        layout.QUESTION: short.question,
        layout.OUTCOME: short.outcome,
        layout.LAST_WORDS: short.last_words,
        layout.PLAN: title_of(plan.item) if plan else "",
        **{label: listed(list(map(_entry, items)), _MOST_LISTED) for label, items in records.items()},
        layout.STEPS: short.open_steps,
        layout.CHECKS: short.checks,
        layout.COMMITS: short.commits,
        layout.FILES: files,
        layout.EARLIER_GOAL: short.earlier_goal,
        layout.EARLIER: short.earlier_requests,
        layout.SUMMARY: short.summary,
        layout.MORE: short.more,
    }
    lines = []
    for label, part in parts.items():
        if part and isinstance(part, str):
            lines.append(f"{label}: {part}")
        elif part:
            lines += [f"{label}:", *(f"- {entry}" for entry in part)]
    mentioned = [item for items in records.values() for item in items[:_MOST_LISTED]]
    if plan:
        mentioned.append(plan.item)
    return "\n".join(lines), {item.id: derived_id(_line(item)) for item in mentioned}


def _line(item: Item) -> str:
    return f"{layout.PLAN}: {title_of(item)}" if item.kind == "plan" else f"- {_entry(item)}"


def _entry(item: Item) -> str:
    state = [] if item.status in (None, "pending", "open") else [str(item.status).replace("_", " ")]
    if reason := item.details.get("reason"):
        state.append(one_line(safe(str(reason), _LISTED_CHARACTERS)))
    return title_of(item) + (f" ({': '.join(state)})" if state else "")


def still_true(handoff: Item, mentioned: Iterable[Item]) -> str:
    """Its text with the listed records as they are now, less those that were finished or forgotten since."""
    now = {
        item.id: _line(item) for item in mentioned if item.kind == "progress" or item.status not in FINISHED
    }
    replacements = {hash_: now.get(id_) for id_, hash_ in handoff.details.get("mentions", {}).items()}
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
        line
        for line, following in pairs
        if line.removesuffix(":") not in layout.LABELS or following.startswith("- ")
    )
