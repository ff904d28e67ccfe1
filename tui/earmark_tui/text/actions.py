"""The lines of a command with its output, and of an edit. They are never Markdown."""

from earmark.item import Item
from earmark_tui.text.markdown import Styled
from earmark_tui.whole import as_indexed

_DIFF_STYLES = {"+": "good", "-": "error", "@": "cyan"}


def styled(action: Item, line: int, text: str) -> Styled:
    if action.kind == "command":
        return _of_command(action, line, text)
    if line == 0:
        return Styled([("bold", text)], [], [])
    if "is_diff" in action.details:
        return Styled([(_DIFF_STYLES.get(text[:1], ""), text)], [], [("", " ")])
    # An excerpt holds only lines that were added.
    return Styled([("good", text)], [("good", "+")], [("", " ")])


def _of_command(action: Item, line: int, text: str) -> Styled:
    if line > as_indexed(action).command_line.count("\n"):
        return Styled([("", text)], [], [])
    indent = [("", "  ")]
    return Styled([("bold", text)], indent if line else [("dim", "$ ")], indent)
