"""The names of keys, to and from the toolkit's, the terminal's reports and what a person is shown."""

import re

from earmark.present.keys import SAME_BYTE, parse

_CODES = {9: "tab", 13: "enter", 27: "escape", 32: "space", 127: "backspace"}
# prompt_toolkit's names where they differ by more than the modifiers. It has no Ctrl+Shift+O, so a spare key is used.
_IN_TOOLKIT = {
    "enter": "c-m",
    "tab": "c-i",
    "backspace": "c-h",
    "space": " ",
    "ctrl+space": "c-@",
    "ctrl+shift+o": "c-f24",
}
# kitty's form, where a colon adds the shifted key or the kind of event, and xterm's.
_KITTY_REPORT = (
    r"\x1b\[(?P<code>\d{1,7})(?::(?P<shifted>\d{0,7})[:\d]*)?"
    r"(?:;(?P<held>\d{0,3})(?::[12])?(?:;[:\d]*)?)?u"
)
_XTERM_REPORT = r"\x1b\[27;(?P<held>\d{1,3});(?P<code>\d{1,7})(?P<shifted>)~"
_LABELS = {
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


def is_character(key: str) -> bool:
    return len(key) == 1 or key == "space"


def from_toolkit(key: str) -> str:
    """From prompt_toolkit's `c-s`, `s-tab` or a character."""
    if len(key) == 1:
        return "space" if key == " " else key
    name = key.replace("c-", "ctrl+").replace("s-", "shift+")
    return SAME_BYTE.get(name, name)


def to_toolkit(key: str) -> tuple[str, ...]:
    """Alt is an Esc before the key."""
    if key.startswith("alt+"):
        return ("escape", *to_toolkit(key.removeprefix("alt+")))
    return (_IN_TOOLKIT.get(key) or key.replace("ctrl+", "c-").replace("shift+", "s-"),)


def from_report(sequence: str) -> str | None:
    """From the `CSI 13;3 u` or `CSI 27;3;13 ~` by which some terminals report a key with its modifiers."""
    report = re.fullmatch(_KITTY_REPORT, sequence) or re.fullmatch(_XTERM_REPORT, sequence)
    if report is None:
        return None
    code, bits = int(report["code"]), int(report["held"] or 1) - 1
    held = [name for bit, name in ((1, "shift"), (2, "alt"), (4, "ctrl")) if bits & bit]
    if report["shifted"] and "shift" in held:
        code = int(report["shifted"])
    # Super, Hyper and Meta make no key of ours.
    if code > 0x10FFFF or bits & 0b111000:
        return None
    base = _CODES.get(code, chr(code))
    if held == ["shift", "ctrl"] and chr(code).isalpha():
        return f"ctrl+shift+{base.lower()}"
    # Where Shift makes no key of its own, as with Enter or `?`, it is ignored.
    return parse("+".join([*held, base])) or parse("+".join([*(n for n in held if n != "shift"), base]))


def label(key: str) -> str:
    """As shown to a person: `Ctrl+S`, `Alt+Shift+E`, `Esc`, `e`."""
    if len(key) == 1:
        return key
    *held, base = (*key[:-2].split("+"), "+") if key.endswith("+") else key.split("+")
    if base.isupper():
        held.append("shift")
    return "+".join(_LABELS.get(word, word.capitalize()) for word in (*held, base))
