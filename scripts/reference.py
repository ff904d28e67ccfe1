"""Writes docs/reference.md from the tables that earmark runs on. A test fails when the page is stale."""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import Mock

from earmark.memory import Memory
from earmark.options import OPTIONS
from earmark.system.paths import Paths
from earmark_agent.pi.features.registry import FEATURES
from earmark_agent.tools.registry import all_tools
from earmark_cli.table import GROUPS, build_parser
from earmark_tui.keys.table import GROUPS as KEY_GROUPS
from earmark_tui.shell.keynames import is_character, label

PAGE = Path(__file__).resolve().parent.parent / "docs/reference.md"
INTRODUCTION = """\
# Commands, keys, settings and tools

<!-- Made by scripts/reference.py; change the code, then run it. -->

Results go to standard output and everything else to standard error. Wherever an id is asked for, any
unambiguous start of one will do. [The public interface](interface.md) has the exit statuses and the JSON fields.
"""


def page() -> str:
    lines = [INTRODUCTION]
    for title, group in GROUPS.items():
        lines += [f"## {title}", ""]
        for name in group:
            parser = build_parser(name)
            lines += [f"### earmark {name}", "", parser.description or "", "", "```text"]
            lines += [*_described(f"earmark {name}", parser), "```", ""]
    lines += ["## Keys", "", *_keys(), "", "## Settings", "", *_settings(), ""]
    lines += ["## Slash commands", "", "```text", *_slash_commands(), "```", ""]
    lines += ["## Model tools", "", "The same in pi, over MCP and through `earmark tool NAME JSON`.", ""]
    for tool in all_tools().values():
        lines += [
            f"### {tool.name}",
            "",
            tool.description,
            "",
            "| Argument | Type | Notes |",
            "|---|---|---|",
        ]
        for name, schema in tool.properties.items():
            shape = ", ".join(f"`{value}`" for value in schema.get("enum", ())) or schema["type"]
            notes = ["required"] if name in tool.required else []
            notes += [f"{key} {schema[key]}" for key in ("default", "minimum", "maximum") if key in schema]
            notes += [schema["description"].replace("|", "\\|")] if "description" in schema else []
            lines.append(f"| `{name}` | {shape} | {'; '.join(notes)} |")
        lines.append("")
    return "\n".join(lines)


def _keys() -> Iterator[str]:
    yield "A single key works as it is in an open text. Where you type, press Ctrl+X first, or hold Alt."
    yield ""
    yield "| Action | Keys | Single key | Name in `picker.keys` |"
    yield "|---|---|---|---|"
    for group, actions in KEY_GROUPS.items():
        yield f"| **{group}** | | | |"
        for action in actions:
            keys = action.keys.split()
            named = ", ".join(label(key) for key in keys if not is_character(key))
            single = " ".join(_code(key) for key in keys if is_character(key))
            yield f"| {action.label} | {named} | {single} | `{action.name}` |"


def _code(key: str) -> str:
    return {"`": "`` ` ``", "|": "`\\|`"}.get(key, f"`{label(key)}`")


def _settings() -> Iterator[str]:
    yield "| Name | Default | Values | Meaning |"
    yield "|---|---|---|---|"
    for option in OPTIONS.values():
        yield f"| `{option.name}` | `{json.dumps(option.default)}` | {option.expected} | {option.meaning} |"


def _slash_commands() -> Iterator[str]:
    """Each with its forms, as its own help gives them."""
    with tempfile.TemporaryDirectory() as home, Memory(home, paths=Paths.inside(Path(home))) as memory:
        memory.settings.set("notes.language", "en")
        host = Mock(memory=memory, other_commands=(), other_tools=())
        commands = {command.name: command for feature in FEATURES for command in feature(host).commands()}
        forms = [line for name in ("memory", "punched") for line in commands[name].run("help").splitlines()]
    for name, command in commands.items():
        yield f"/{name}: {command.description}"
        yield from (f"    {form}" for form in forms if form.startswith(f"/{name} "))


def _described(command: str, parser: argparse.ArgumentParser, summary: str = "") -> Iterator[str]:
    """Not argparse's own help, whose layout differs from one Python to the next."""
    branches = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    arguments = [
        action
        for action in parser._actions
        if action not in branches and action.dest != "help" and action.help != argparse.SUPPRESS
    ]
    yield " ".join([command, *map(_usage, arguments), *([f"  # {summary}"] if summary else [])])
    for action in arguments:
        if action.help and action.dest not in ("json", "id", "ids", "yes"):
            name = re.sub(r"^\[(.*)\]$", r"\1", _usage(action))
            yield f"    {name:<22} {action.help % vars(action)}"
    for branch in branches:
        for choice in branch._choices_actions:
            yield from _described(f"{command} {choice.dest}", branch.choices[choice.dest], choice.help or "")


def _usage(action: argparse.Action) -> str:
    value = str(action.metavar or "|".join(map(str, action.choices or ())) or action.dest.upper())
    if action.option_strings:
        return f"[{action.option_strings[0]}{'' if action.nargs == 0 else f' {value}'}]"
    return {"?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(str(action.nargs), value)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
