"""Makes the pictures in docs/images from the real picker, running the demo in a pseudo-terminal."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pyte.screens import Char
from wcwidth import wcswidth

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.terminal import Terminal  # noqa: E402

CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 14
FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Noto Sans Mono CJK JP', monospace"
# Foreground and background, and how the terminal would announce them.
THEMES = {"dark": ("#dadada", "#1c1c1c", "15;0"), "light": ("#262626", "#ffffff", "0;15")}
# Fonts leave gaps between rows, so lines are drawn instead, in cells of 9 by 19.
STROKES = {
    "─": "M0 9.5H9",
    "│": "M4.5 0V19",
    "╭": "M4.5 19V14Q4.5 9.5 9 9.5",
    "╮": "M4.5 19V14Q4.5 9.5 0 9.5",
    "╰": "M4.5 0V5Q4.5 9.5 9 9.5",
    "╯": "M4.5 0V5Q4.5 9.5 0 9.5",
    "├": "M4.5 0V19M4.5 9.5H9",
    "└": "M4.5 0V9.5H9",
    "▏": "M.5 0V19",
    "┃": "M3.5 0V19M4.5 0V19M5.5 0V19",
    "▌": "M.5 0V19M1.5 0V19M2.5 0V19M3.5 0V19",
    **dict.fromkeys("█░", "".join(f"M0 {y}.5H9" for y in range(6, 13))),
}


class Picture(NamedTuple):
    columns: int
    rows: int
    theme: str
    # Keys by name, or text to type after an equals sign.
    steps: tuple[str, ...]
    # What is on the screen once it is ready.
    sign: str


PICTURES = {
    "picker": Picture(120, 25, "dark", ("=is:failed", "alt+g", "ctrl+u", "=test"), "8 workers"),
    "conversation": Picture(100, 26, "light", ("=overlap", "alt+c", "]"), "lines 4-9"),
    "tasks": Picture(110, 24, "dark", ("alt+5", *["down"] * 4), "backup volume"),
}


def svg(terminal: Terminal, theme: str) -> str:
    foreground, background, _ = THEMES[theme]
    screen = terminal.screen
    width, height = screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN
    shapes = [
        shape
        for y in range(screen.lines)
        for shape in _row([screen.buffer[y][x] for x in range(screen.columns)], y, foreground, background)
    ]
    if not screen.cursor.hidden:
        shapes.append(_rectangle(screen.cursor.x * CELL_WIDTH, screen.cursor.y * CELL_HEIGHT, 2, foreground))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            f'font-family="{FONTS}" font-size="15">',
            f'<rect x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="8" '
            f'fill="{background}" stroke="#8886"/>',
            f'<g transform="translate({MARGIN} {MARGIN})">',
            *shapes,
            "</g></svg>\n",
        ]
    )


def _row(cells: list[Char], row: int, foreground: str, background: str) -> Iterator[str]:
    def look(x: int) -> tuple[Char, str]:
        """Cells are drawn together while they look the same. A wide character's second cell is empty."""
        cell = cells[x] if cells[x].data else cells[x - 1]
        return cell._replace(data=""), cell.data if cell.data in STROKES else ""

    top = row * CELL_HEIGHT
    for (style, stroke), run in groupby(range(len(cells)), look):
        columns = list(run)
        left, width = columns[0] * CELL_WIDTH, len(columns) * CELL_WIDTH
        ink = foreground if style.fg == "default" else f"#{style.fg}"
        paper = background if style.bg == "default" else f"#{style.bg}"
        if style.reverse:
            ink, paper = paper, ink
        if paper != background:
            yield _rectangle(left, top, width, paper)
        if style.underscore:
            yield f'<path d="M{left} {top + 16.5}h{width}" stroke="{ink}"/>'
        if stroke:
            is_stretched = stroke in "─█░"
            for column in columns[:1] if is_stretched else columns:
                place = (
                    f"translate({column * CELL_WIDTH} {top}) scale({len(columns) if is_stretched else 1} 1)"
                )
                yield f'<path transform="{place}" d="{STROKES[stroke]}" stroke="{ink}" fill="none"/>'
            continue
        attributes = f'fill="{ink}"'
        if style.bold:
            attributes += ' font-weight="bold"'
        if style.italics:
            attributes += ' font-style="italic"'
        for is_word, word in groupby(columns, lambda x: cells[x].data != " "):
            if is_word:
                letters = list(word)
                yield _word("".join(cells[x].data for x in letters), letters[0], top, attributes)


def _word(text: str, column: int, top: int, attributes: str) -> str:
    """Each character outside ASCII is placed by itself, since its font may be of another width."""
    pieces = []
    for piece in [text] if text.isascii() else text:
        pieces.append(f'<text x="{column * CELL_WIDTH}" y="{top + 14}" {attributes}>{escape(piece)}</text>')
        column += wcswidth(piece)
    return "".join(pieces)


def _rectangle(left: int, top: int, width: int, colour: str) -> str:
    return f'<rect x="{left}" y="{top}" width="{width}" height="{CELL_HEIGHT}" fill="{colour}"/>'


def take(picture: Picture, *command: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "HOME": home,
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "LC_ALL": "",
            "NO_COLOR": "",
        }
        environment["COLORFGBG"] = THEMES[picture.theme][2]
        terminal = Terminal(command, columns=picture.columns, rows=picture.rows, cwd=home, env=environment)
        try:
            terminal.wait_for("1 of")
            for step in picture.steps:
                if step.startswith("="):
                    terminal.type(step[1:])
                else:
                    terminal.press(step)
            terminal.wait_for(picture.sign)
            # Counts and code colours come a moment later.
            drawn = b""
            while drawn != terminal.raw:
                drawn = terminal.raw
                time.sleep(2)
                terminal.read()
            return svg(terminal, picture.theme)
        finally:
            terminal.press("ctrl+c")
            terminal.wait_exit()
            terminal.close()


def take_why() -> str:
    """Piped, so that the answer stays on the screen and no picker opens."""
    line = "why --demo tests/test_upload.py:13"
    script = f'echo "$ earmark {line}"; "$0" -m earmark_cli {line} 2>/dev/null | cat'
    with tempfile.TemporaryDirectory() as home:
        terminal = Terminal(("sh", "-c", script, sys.executable), columns=120, rows=6, env={"HOME": home})
        try:
            terminal.wait_for("request")
            terminal.wait_exit()
            return svg(terminal, "dark")
        finally:
            terminal.close()


def main() -> None:
    folder = ROOT / "docs/images"
    folder.mkdir(exist_ok=True)
    for name in sys.argv[1:] or [*PICTURES, "why"]:
        path = folder / f"{name}.svg"
        demo = (sys.executable, "-m", "earmark_cli", "--demo")
        path.write_text(take_why() if name == "why" else take(PICTURES[name], *demo), encoding="utf-8")
        print(os.path.relpath(path))


if __name__ == "__main__":
    main()
