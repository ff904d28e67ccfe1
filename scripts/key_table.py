"""Rewrites the table of keys in docs/picker.md from the table that the picker runs on."""

import re
from pathlib import Path

from earmark_tui.keys.table import GROUPS
from earmark_tui.shell.keynames import is_character, label

PAGE = Path(__file__).resolve().parents[1] / "docs/picker.md"


def _code(key: str) -> str:
    return {"`": "`` ` ``", "|": "`\\|`"}.get(key, f"`{label(key)}`")


def table() -> str:
    lines = ["| Action | Keys | Single key | Name in the settings |", "|---|---|---|---|"]
    for group, actions in GROUPS.items():
        lines.append(f"| **{group}** | | | |")
        for action in actions:
            keys = action.keys.split()
            named = ", ".join(label(key) for key in keys if not is_character(key))
            single = " ".join(_code(key) for key in keys if is_character(key))
            lines.append(f"| {action.label} | {named} | {single} | `{action.name}` |")
    return "\n".join(lines) + "\n"


def updated(page: str) -> str:
    return re.sub(r"(?m)^\| Action \| Keys \|.*\n(?:\|.*\n)*", lambda old: table(), page)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
