"""The names of keys, as in pi's settings: `ctrl+s`, `alt+enter`, `shift+tab`, `pageup`, `E`."""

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
_SAME = {
    "ctrl+m": "enter",
    "ctrl+j": "enter",
    "ctrl+i": "tab",
    "ctrl+[": "escape",
    "ctrl+h": "backspace",
    "ctrl+@": "ctrl+space",
}
_CODES = {9: "tab", 13: "enter", 27: "escape", 32: "space", 127: "backspace"}
_ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
_MOVING = ("up", "down", "left", "right", "home", "end", "pageup", "pagedown", "delete", "insert")
_LABELS = {
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


def parse(spelling: str) -> str | None:
    """The name of a key as a person wrote it, or None if no terminal delivers such a key."""
    spelling = spelling.strip()
    prefix, base = (
        (spelling[:-2], "+") if spelling.endswith("++") or spelling == "+" else spelling.rpartition("+")[::2]
    )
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
    takes_ctrl = base in (*_MOVING, "space") or (len(base) == 1 and "@" <= base.upper() <= "_")
    if "ctrl" in held and not takes_ctrl:
        return None
    name = "".join(f"{modifier}+" for modifier in ("ctrl", "shift") if modifier in held) + base
    return "alt+" * ("alt" in held) + _SAME.get(name, name)


def from_toolkit(key: str) -> str:
    """From prompt_toolkit's `c-s`, `s-tab` or a character."""
    if len(key) == 1:
        return "space" if key == " " else key
    name = key.replace("c-", "ctrl+").replace("s-", "shift+")
    return _SAME.get(name, name)


def from_report(sequence: str) -> str | None:
    """From the `CSI 13;3 u` or `CSI 27;3;13 ~` by which some terminals report a key with its modifiers."""
    numbers = [int(number or 1) for number in sequence[2:-1].split(";")]
    match numbers, sequence[-1]:
        case ([code, modifiers], "u") | ([27, modifiers, code], "~"):
            pass
        case [code], "u":
            modifiers = 1
        case _:
            return None
    if code > 127:
        return None
    held = [name for bit, name in ((1, "shift"), (2, "alt"), (4, "ctrl")) if (modifiers - 1) & bit]
    base = _CODES.get(code, chr(code))
    if held == ["shift", "ctrl"] and chr(code).isalpha():
        return f"ctrl+shift+{base.lower()}"
    # Where Shift makes no key of its own, as with Enter or `?`, it is ignored.
    return parse("+".join([*held, base])) or parse("+".join([*(n for n in held if n != "shift"), base]))


def first_simple(typed: str) -> tuple[str, str] | None:
    """The first key of raw input and the rest, if it is a character, a control key or an arrow."""
    if typed[:2] in ("\x1b[", "\x1bO") and typed[2:3] in _ARROWS:
        return _ARROWS[typed[2]], typed[3:]
    if typed[:1] in ("", "\x1b"):
        return None
    first = "\b" if typed[0] == "\x7f" else typed[0]
    return from_toolkit(f"c-{chr(ord(first) + 64).lower()}" if first < " " else first), typed[1:]


def label(key: str) -> str:
    """As shown to a person: `Ctrl+S`, `Alt+Shift+E`, `Esc`, `e`."""
    if len(key) == 1:
        return key
    *held, base = (*key[:-2].split("+"), "+") if key.endswith("+") else key.split("+")
    if base.isupper():
        held.append("shift")
    return "+".join(_LABELS.get(word, word.capitalize()) for word in (*held, base))
