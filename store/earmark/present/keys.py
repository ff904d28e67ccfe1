"""How `picker.keys` spells keys, which is as pi's settings do: `ctrl+s`, `alt+enter`, `shift+tab`, `pageup`, `E`."""

import re
from collections.abc import Mapping
from typing import Any

# The action whose keys open the picker inside pi, and close it again.
LAUNCH = "launch"
LAUNCH_KEY = "alt+r"

_NAMED = (
    *("enter", "escape", "tab", "space", "backspace", "delete", "insert"),
    *("up", "down", "left", "right", "home", "end", "pageup", "pagedown"),
    *(f"f{number}" for number in range(1, 13)),
)
_SPELLINGS = {"esc": "escape", "return": "enter", "del": "delete", "pgup": "pageup", "pgdn": "pagedown"}
_MODIFIERS = {
    "ctrl": "ctrl",
    "control": "ctrl",
    "alt": "alt",
    "option": "alt",
    "meta": "alt",
    "shift": "shift",
}
# A terminal sends the same byte for each of these pairs.
SAME_BYTE = {
    "ctrl+m": "enter",
    "ctrl+i": "tab",
    "ctrl+[": "escape",
    "ctrl+h": "backspace",
    "ctrl+@": "ctrl+space",
}
_MOVING = ("up", "down", "left", "right", "home", "end", "pageup", "pagedown", "delete", "insert")


def parse(spelling: str) -> str | None:
    """The name of a key as a person wrote it, or None if no terminal delivers such a key."""
    name = _as_spelt(spelling)
    if name is None:
        return None
    bare = name.removeprefix("alt+")
    return name.removesuffix(bare) + SAME_BYTE.get(bare, bare)


def is_sent_as_another(spelling: str) -> bool:
    """Such as Ctrl+M, which no terminal tells from Enter."""
    name = parse(spelling)
    return name is not None and name != _as_spelt(spelling) and not name.endswith("ctrl+space")


def _as_spelt(spelling: str) -> str | None:
    spelling = spelling.strip()
    prefix, _plus, base = spelling.rpartition("+")
    if spelling.endswith("++") or spelling == "+":
        prefix, base = spelling[:-2], "+"
    held = {_MODIFIERS.get(word.strip().lower()) for word in prefix.split("+") if word}
    if len(base) > 1:
        base = _SPELLINGS.get(base.strip().lower(), base.strip().lower())
    elif held:
        base = base.lower()
    if None in held or not (base in _NAMED or (len(base) == 1 and base.isprintable())):
        return None
    if "shift" in held and len(base) == 1 and base.isalpha() and "ctrl" not in held:
        base, held = base.upper(), held - {"shift"}
    if "shift" in held and base not in (*_MOVING, "tab"):
        return None
    has_control_code = len(base) == 1 and base.isascii() and "@" <= base.upper() <= "_"
    if "ctrl" in held and not (has_control_code or base in (*_MOVING, "space")):
        return None
    name = "".join(f"{modifier}+" for modifier in ("ctrl", "shift") if modifier in held) + base
    return f"alt+{name}" if "alt" in held else name


def action_name(spelling: str) -> str:
    return spelling.strip().lower().replace("_", "-")


def can_bind(action: str, key: str | None) -> bool:
    """A launch key is taken from the agent's editor, so it must be none that writes or edits a draft."""
    if key is None or key == "ctrl+c":
        return False
    return action != LAUNCH or re.fullmatch(r"(ctrl|alt)\+.+|f\d+", key) is not None


def launch_keys(chosen: Mapping[str, Any]) -> list[str]:
    """From the value of `picker.keys`. The picker reports a choice that cannot be used."""
    value = {action_name(name): keys for name, keys in chosen.items()}.get(LAUNCH, LAUNCH_KEY)
    keys = []
    for spelling in map(str, value if isinstance(value, list) else [value]):
        key = parse(spelling)
        if key is None or not can_bind(LAUNCH, key) or is_sent_as_another(spelling):
            return [LAUNCH_KEY]
        keys.append(re.sub("[A-Z]$", lambda capital: f"shift+{capital[0].lower()}", key))
    return keys
