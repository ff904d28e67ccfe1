"""The inbox in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from earmark import clock
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.present.describe import brief, joined
from earmark.text.clean import one_line
from earmark.text.translate import _, later

if TYPE_CHECKING:
    from earmark.operations.inbox import Learned, Suggestion

_LONGEST_QUOTE = 160
# No lesson is longer, so each is shown exactly.
_LONGEST_TEXT = 800
_KINDS = {
    "mistake": later("Recurring mistake"),
    "stale": later("Stale record"),
    "conflict": later("Conflicting records"),
    "instruction": later("Instruction file"),
}


def heading(suggestion: "Suggestion") -> str:
    count = _("conversations: {count}", count=suggestion.sessions) if suggestion.sessions else None
    last = clock.to_local(suggestion.time) if suggestion.time else None
    return joined(_(_KINDS[suggestion.kind]), count, last)


def evidence(suggestion: "Suggestion") -> list[str]:
    """Whatever comes from a transcript or a file is quoted, bounded and redacted."""
    lines = []
    if lesson := suggestion.lesson:
        lines += [
            _("Failed: {command}", command=_call(lesson.correction.wrong, lesson.example.command)),
            _("Error: {error}", error=f'"{brief(lesson.mistake.error, _LONGEST_QUOTE)}"'),
            _("Worked: {command}", command=_call(lesson.correction.right, lesson.worked)),
        ]
    if problem := suggestion.problem:
        place = one_line(f"{problem.path}:{problem.line}" if problem.line else problem.path)
        if problem.quoted:
            place += f' "{brief(problem.quoted, _LONGEST_QUOTE)}"'
        lines.append(_("The line behind it: {place}", place=place) if lesson else place)
    if newer := suggestion.newer:
        lines.append(
            _("The newer says: {text}", text=f'"{brief(newer.text, _LONGEST_TEXT)}" ({newer.short_id})')
        )
    elif record := suggestion.record:
        changed = brief(", ".join(record.details.get("changed_files", ())), _LONGEST_QUOTE)
        lines.append(f"{record.short_id}: {_('Possibly stale: {files} changed.', files=changed)}")
    return lines


def effect(suggestion: "Suggestion") -> str:
    """What accepting it does."""
    if suggestion.kind == "instruction":
        return _("Only a change of the file mends this")
    if suggestion.newer:
        return _("Accepting moves the older to the trash")
    if suggestion.record:
        return _("Accepting confirms that this still holds")
    if suggestion.is_global:
        return _("Accepting stores this lesson for all projects")
    return _("Accepting stores this lesson")


def before_and_since(learned: "Learned") -> str:
    return _(
        "Conversations with this mistake: {before} before, {since} since",
        before=learned.before,
        since=learned.since,
    )


def as_json(suggestion: "Suggestion") -> dict[str, Any]:
    """Every field is always present."""
    return {
        "id": suggestion.id,
        "kind": suggestion.kind,
        "text": suggestion.text,
        "sessions": suggestion.sessions,
        "time": clock.to_iso(suggestion.time) if suggestion.time else None,
        "evidence": evidence(suggestion),
        "global": suggestion.is_global,
        "record": suggestion.record.id if suggestion.record else None,
    }


def listing(suggestions: Sequence["Suggestion"], learned: Sequence["Learned"]) -> str:
    parts = []
    for suggestion in suggestions:
        text = brief(suggestion.text, _LONGEST_TEXT)
        if suggestion.kind == "instruction":
            lines = [heading(suggestion), text, *evidence(suggestion), f"{effect(suggestion)}."]
        else:
            lines = [heading(suggestion), *evidence(suggestion), f"{effect(suggestion)}:", f"  {text}"]
        parts.append(_under(suggestion.id, lines))
    for each in learned:
        parts.append(_under(each.record.id, [f"Accepted. {before_and_since(each)}", brief(each.record.text)]))
    return "\n\n".join(parts)


def _under(id_: str, lines: Sequence[str]) -> str:
    return f"{id_[:SHORT_ID_LENGTH]}  " + f"\n{' ' * (SHORT_ID_LENGTH + 2)}".join(lines)


def _call(words: Sequence[str], command: Item) -> str:
    """`earmark show` prints the whole command by its id."""
    line = brief(" ".join(words), _LONGEST_QUOTE).replace("`", "'")
    return f"`{line}` ({joined(command.agent, command.short_id)})"
