"""The baseline for every screen: the least that a prompt_toolkit picker can be, an input line over a list."""

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window

query = Buffer(multiline=False)


def rows() -> str:
    """Like a list of results, every row differs after a key."""
    filler = "the quick brown fox jumps over the lazy dog " * 4
    starts = ((7 * len(query.text) + number) % 44 for number in range(39))
    return "\n".join(f"row {number} {filler[start : start + 100]}" for number, start in enumerate(starts))


if __name__ == "__main__":
    layout = Layout(HSplit([Window(BufferControl(query), height=1), Window(FormattedTextControl(rows))]))
    Application[None](layout, full_screen=True).run()
