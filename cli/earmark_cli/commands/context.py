"""`earmark context`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from earmark.memory import Memory
from earmark.text import approximate_tokens, one_line
from earmark_cli.console import add_json_flag, open_memory, print_json, print_text, tell

if TYPE_CHECKING:
    from earmark.memory import Entry, Injection


def configure_context(parser: ArgumentParser) -> None:
    parser.add_argument(
        "prompt", nargs="*", metavar="PROMPT", help="the first prompt; without one, only the briefing"
    )
    parser.add_argument(
        "--explain", action="store_true", help="add why each record was chosen and what it costs"
    )
    add_json_flag(parser)
    parser.set_defaults(run=_context)


def _context(arguments: Namespace) -> None:
    with open_memory() as memory:
        told = memory.context.preview(" ".join(arguments.prompt))
        if arguments.json:
            print_json(_to_json(told, memory.told_at_calls(told)))
        elif arguments.explain:
            explanation = _explanation(told, memory.told_at_calls(told))
            print_text(f"{told.text}\n\n{explanation}" if told.text else explanation)
        elif told.text:
            print_text(told.text)
        if not told.text:
            tell(_why_nothing(memory, told, has_prompt=bool(arguments.prompt)))
        for file in memory.trust.withheld_files():
            tell(f"git tracks {file}, so the model is not given it. Read it, then run `earmark trust`.")


def _parts(told: "Injection") -> "list[tuple[str, Entry]]":
    parts = {"briefing": told.briefing.entries, "recall": told.recall.entries, "no room": told.left_out}
    return [(part, entry) for part, entries in parts.items() for entry in entries]


def _explanation(told: "Injection", at_calls: "list[Entry]") -> str:
    parts = [*_parts(told), *(("tool call", entry) for entry in at_calls)]
    rows = [
        f"{part:<9} {one_line(entry.item.short_id):<8}  {entry.item.kind:<9} {entry.cost:>6,}  {entry.reason}"
        for part, entry in parts
    ]
    heading = [f"{'Part':<9} {'Id':<8}  {'Kind':<9} {'Chars':>6}  Why"] if rows else []
    total = (
        f"{len(told.text):,} of {told.budget:,} characters, about {approximate_tokens(told.text):,} tokens."
    )
    return "\n".join([*heading, *rows, total])


def _to_json(told: "Injection", at_calls: "list[Entry]") -> dict[str, Any]:
    return {
        "briefing": told.briefing.text,
        "recall": told.recall.text,
        "budget": told.budget,
        "records": [_record_json(part, entry) for part, entry in _parts(told)],
        "at_tool_calls": [_record_json("tool call", entry) for entry in at_calls],
    }


def _record_json(part: str, entry: "Entry") -> dict[str, Any]:
    item = entry.item
    return {"id": item.id, "kind": item.kind, "part": part, "reason": entry.reason, "cost": entry.cost}


def _why_nothing(memory: Memory, told: "Injection", *, has_prompt: bool) -> str:
    if not memory.settings["workspace.enabled"]:
        return "The model is told nothing, since workspace.enabled is false."
    if told.left_out or not told.budget:
        return f"Nothing fits in the {told.budget:,} characters of workspace.maxInjectedChars."
    reason = "the project has no scope, pinned record or active plan"
    if has_prompt:
        reason += ", and no record bears on the prompt"
    return f"The model is told nothing: {reason}."
