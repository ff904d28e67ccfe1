"""Conversations in words: a line of a list, an object of JSON, and the whole as Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from earmark import clock
from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.present.describe import joined
from earmark.text.clean import counted, encodable, one_line, preview
from earmark.text.fences import with_fence_closed

if TYPE_CHECKING:
    from earmark.search.listed import Listed

_LONGEST_COMMAND = 200


def session_json(row: "Listed") -> dict[str, Any]:
    conversation = row.conversation
    return {
        "session": conversation.session,
        "agent": conversation.agent,
        "title": row.title,
        "time": clock.to_iso(row.time),
        "cwd": conversation.cwd,
        "branch": row.current.branch,
        "prompts": row.prompts,
        "files": row.files,
        "forks": [fork.session for fork in row.forks],
        "subagents": [subagent.session for subagent in row.subagents],
    }


def session_facts(row: "Listed", short_sessions: Mapping[str, str]) -> list[str]:
    """What follows its title."""
    counts = {
        "prompt": row.prompts,
        "file": row.files,
        "subagent": len(row.subagents),
        "fork": len(row.forks),
    }
    facts = [counted(number, noun) for noun, number in counts.items() if number]
    if row.current.session != row.conversation.session:
        facts[-1] += f", see {short_sessions.get(row.current.session, row.current.session)}"
    if row.current.branch and row.current.branch != "HEAD":
        facts.append(row.current.branch)
    return facts


def markdown(conversation: Item, items: Sequence[Item]) -> str:
    """Messages are whole, and each command and edit has a line with the id by which `show` prints the rest."""
    details = conversation.details
    began = [clock.to_local(item.time) for item in items[:1] if item.time is not None]
    facts = [
        joined(conversation.agent, _code(conversation.session or ""), *began),
        joined(conversation.cwd, conversation.branch),
    ]
    if details["parent"]:
        facts.append(f"A subagent of {_code(details['parent'])}")
    if details["forks"]:
        facts.append(f"Shares its start with: {', '.join(map(_code, details['forks']))}")
    if details["subagents"]:
        facts.append(f"Subagents: {', '.join(map(_code, details['subagents']))}")
    head = [f"# {conversation.text}", "\n".join(f"- {fact}" for fact in facts if fact)]
    return encodable("\n\n".join([*head, *_turns(items)])) + "\n"


def _turns(items: Sequence[Item]) -> Iterator[str]:
    for speaker, turn in groupby(items, key=_speaker):
        yield f"## {speaker}"
        for are_actions, run in groupby(turn, key=lambda item: item.kind in ACTION_KINDS):
            if are_actions:
                yield "\n".join(map(_action, run))
            else:
                yield from (with_fence_closed(message.text.strip("\n")) for message in run)


def _speaker(item: Item) -> str:
    speaker = "User" if item.role == "user" else "Assistant"
    return f"{speaker} (abandoned)" if item.abandoned or item.details.get("abandoned") else speaker


def _action(action: Item) -> str:
    if action.kind == "edit":
        return f"- Edited {_code(action.details['path'])} ({action.short_id})"
    command = _code(preview(action.command_line, _LONGEST_COMMAND))
    return f"- Ran {command}{', which failed' if action.status == 'failed' else ''} ({action.short_id})"


def _code(text: str) -> str:
    ticks = "`" * max(map(len, re.findall("`+", text)), default=0)
    return f"`{ticks} {one_line(text)} {ticks}`" if ticks else f"`{one_line(text)}`"
