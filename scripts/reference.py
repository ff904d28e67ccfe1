"""Writes docs/reference.md from the commands and tools themselves. A test fails when the page is stale."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from earmark_agent.tools.registry import all_tools
from earmark_cli.table import GROUPS, build_parser

PAGE = Path(__file__).resolve().parent.parent / "docs/reference.md"
INTRODUCTION = """\
# Commands and tools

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
            yield f"    {_usage(action).strip('[]'):<22} {action.help % vars(action)}"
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
