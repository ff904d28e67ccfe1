"""Colours and glyphs. Nothing is told by colour alone: NO_COLOR keeps bold, underline and reverse."""

import locale
import os
import re

from earmark.settings import Settings

# Each style on a dark background, on a light one, and where the background is unknown. The last uses the
# terminal's own palette, which suits its background whatever that is.
_STYLES = {
    "accent": ("#ffaf5f", "#af5f00", "ansiyellow"),
    "dim": ("#949494", "#6c6c6c", "#808080"),
    "border": ("#585858", "#b2b2b2", "#808080"),
    "key": ("bold #d0d0d0", "bold #3a3a3a", "bold"),
    "selected": ("bg:#303030", "bg:#e4e4e4", "bold"),
    "passage": ("bg:#3a3a3a", "bg:#ffffd7", "bold"),
    "tab": ("bold reverse #ffaf5f", "bold reverse #af5f00", "bold reverse"),
    "match": ("#080808 bg:#ffd75f", "#080808 bg:#ffd75f", "underline reverse ansiyellow"),
    "good": ("#87d787", "#008700", "ansigreen"),
    "warning": ("#ffd75f", "#af5f00", "ansiyellow"),
    "error": ("#ff8787", "#d70000", "ansired"),
    "blue": ("#87afff", "#005fd7", "ansiblue"),
    "cyan": ("#5fd7d7", "#008787", "ansicyan"),
    "purple": ("#d7afff", "#8700af", "ansimagenta"),
}
_ATTRIBUTES = {"bold": "1", "italic": "3", "underline": "4", "reverse": "7", "strike": "9"}
STYLE_NAMES = (*_STYLES, *_ATTRIBUTES)
_PALETTE = ("ansired", "ansigreen", "ansiyellow", "ansiblue", "ansimagenta", "ansicyan")
# Every glyph has a stand-in of the same width, so that layouts need not know.
_ASCII = dict(zip("╭╮╰╯├└─│┃▌▏★●○◐✓✗⊘◆▸…·•↑↓→←█░›“”×", '++++|`-|#>|**o~x-!^>~-*^v><#.>""x', strict=True))
_BACKGROUND_REPLY = r"\x1b\]11;rgba?:([0-9a-fA-F]{1,4})/([0-9a-fA-F]{1,4})/([0-9a-fA-F]{1,4})"


class Theme:
    def __init__(self, settings: Settings) -> None:
        chosen = settings["picker.theme"]
        # "dark", "light", or None until the terminal has said which.
        self.background: str | None = None if chosen == "auto" else chosen
        self._has_colour = not os.environ.get("NO_COLOR")
        self._is_console = os.environ.get("TERM", "").startswith(("linux", "vt", "ansi", "dumb"))
        self._hint = _background_from(os.environ.get("COLORFGBG", ""))
        is_plain = self._is_console or locale.getencoding().upper() != "UTF-8"
        self.glyphs = _ASCII if settings["picker.ascii"] or is_plain else {}

    @property
    def wants_probe(self) -> bool:
        """Whether to ask the terminal for its background. Consoles print the question instead."""
        return self.background is None and self._has_colour and not self._is_console

    def take_reply(self, sequence: str) -> bool:
        """Learns the background, if this is the terminal's answer."""
        reply = re.match(_BACKGROUND_REPLY, sequence)
        if reply:
            red, green, blue = (int(channel, 16) / (16 ** len(channel) - 1) for channel in reply.groups())
            self.background = "light" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "dark"
        return reply is not None

    def resolve(self, style: str) -> str:
        """prompt_toolkit's form of a style. Later names win."""
        background = (self.background or self._hint) if self._has_colour else None
        column = ("dark", "light", None).index(background)
        return " ".join(name if name in _ATTRIBUTES else _STYLES[name][column] for name in style.split())

    def escape_code(self, style: str) -> str:
        """The same as an SGR sequence, for the frame that is painted before prompt_toolkit is there."""
        codes = ["0"]
        for word in self.resolve(style).split():
            if word in _ATTRIBUTES:
                codes.append(_ATTRIBUTES[word])
            elif self._has_colour and word in _PALETTE:
                codes.append(str(31 + _PALETTE.index(word)))
            elif self._has_colour and not self._is_console:
                codes.append(f"{48 if word.startswith('bg:') else 38};5;{_palette_number(word[-6:])}")
        return f"\x1b[{';'.join(codes)}m"


def _palette_number(colour: str) -> int:
    """Every colour above is one of xterm's 256: a grey, or a point of its cube."""
    red, green, blue = bytes.fromhex(colour)
    if red == green == blue:
        return 232 + (red - 8) // 10
    return 16 + sum(
        weight * max(0, (level - 55) // 40) for weight, level in ((36, red), (6, green), (1, blue))
    )


def _background_from(colours: str) -> str | None:
    """Some terminals export their palette numbers as `foreground;background`."""
    number = colours.rpartition(";")[2]
    if not number.isdigit():
        return None
    return "light" if number in ("7", "15") else "dark"
