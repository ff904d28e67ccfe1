"""The status in words: what `earmark status`, the picker and the slash commands show, whole or in part."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.memory import Memory
from earmark.operations import status as gathering
from earmark.present import describe
from earmark.text.clean import one_line
from earmark.text.translate import _

# JSON values, as `earmark status --json` prints them.
Report = dict[str, Any]
_MOST_PROBLEMS_LISTED = 10


def gather(memory: Memory) -> Report:
    return gathering.status(memory.backend)


def gather_history(memory: Memory) -> Report:
    return gathering.history_status(memory.backend)


def sections(report: Report, home: Path | None = None) -> dict[str, list[str]]:
    """Lines by their heading. Paths inside `home` start with `~`."""
    index_size = _("{bytes} bytes", bytes=f"{report['index']['bytes']:,}")
    found = {
        _("Project"): [describe.folder(report["project"], home)],
        _("Saved"): _saved_lines(report["saved"], home),
        _("History"): [*history_lines(report["history"], home), report["history"]["advice"]],
        _("Notes"): _store_lines(report["notes"], "notes.enabled", "earmark notes init", home),
        _("Workspace"): _workspace_lines(report["workspace"], home),
        _("Index"): [index_size, describe.folder(report["index"]["path"], home)],
        _("Settings"): [describe.folder(report["settings"], home)],
    }
    return {heading: _cleaned(lines) for heading, lines in found.items()}


def saved_text(memory: Memory) -> str:
    """The part on saved messages, which reads no transcript."""
    return "\n".join(_cleaned(_saved_lines(gathering.saved_status(memory.backend), None)))


def workspace_text(memory: Memory) -> str:
    """The part on the workspace, with its active plan, the model's budget and any problems."""
    lines = _workspace_lines(gathering.workspace_status(memory.backend), None)
    if memory.backend.workspace.enabled:
        plan = memory.plans.active()
        lines += [
            f"Active plan: {describe.plan_line(plan) if plan else 'none'}",
            f"The model is told at most {memory.settings['workspace.maxInjectedChars']:,} characters a turn.",
        ]
    return "\n".join(_cleaned([f"Workspace memory of {memory.project.root}", *lines, *memory.problems()]))


def history_lines(history: Report, home: Path | None = None) -> list[str]:
    lines = [f"{agent}: {_amount(**counts)}" for agent, counts in history["agents"].items()]
    if not lines:
        lines.append(_("no conversations found yet; `earmark --demo` shows what to expect"))
    problems = [f"{describe.folder(key, home)}: {problem}" for key, problem in history["problems"].items()]
    lines += problems[:_MOST_PROBLEMS_LISTED]
    if len(problems) > _MOST_PROBLEMS_LISTED:
        lines.append(_("... `earmark status --json` lists all {count}", count=f"{len(problems):,}"))
    return _cleaned(lines)


def _amount(messages: int, conversations: int) -> str:
    return _(
        "{messages} in {conversations}",
        messages=_("{count} message" if messages == 1 else "{count} messages", count=f"{messages:,}"),
        conversations=_(
            "{count} conversation" if conversations == 1 else "{count} conversations",
            count=f"{conversations:,}",
        ),
    )


def _saved_lines(saved: Report, home: Path | None) -> list[str]:
    state = f"{_('read-only')}. {saved['problem']}" if saved["read_only"] else _("ready")
    return [
        _("Path: {path}", path=describe.folder(saved["path"], home)),
        _("Saved: {count} of {limit} messages", count=f"{saved['count']:,}", limit=f"{saved['limit']:,}"),
        _("Size: {bytes} of {limit} bytes", bytes=f"{saved['bytes']:,}", limit=f"{saved['byte_limit']:,}"),
        _("State: {state}", state=state),
        saved["warning"],
    ]


def _workspace_lines(workspace: Report, home: Path | None) -> list[str]:
    return _store_lines(workspace, "workspace.enabled", "earmark remember", home)


def _store_lines(store: Report, setting: str, first_command: str, home: Path | None) -> list[str]:
    if not store["enabled"]:
        return [_("{setting} is off", setting=setting)]
    if store["counts"]:
        counts = (f"{describe.word(kind)}: {count:,}" for kind, count in store["counts"].items())
        lines = [describe.joined(*counts)]
    elif store["exists"]:
        lines = [_("empty")]
    else:
        lines = [_("none yet; `{command}` starts it", command=first_command)]
    if store["path"]:
        lines.append(describe.folder(store["path"], home))
    if not store["trusted"]:
        lines.append(_("came with the clone: no model reads it until `earmark trust`"))
    return lines


def _cleaned(lines: Sequence[str | None]) -> list[str]:
    return [one_line(line) for line in lines if line]
