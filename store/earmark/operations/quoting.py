"""The text that lands in the draft. As XML, a message's quote is pi-recall's, to the byte."""

import contextlib
import re
from collections.abc import Iterable, Sequence

from earmark import clock
from earmark.backend import Backend
from earmark.errors import NotFound
from earmark.item import MEMORY_QUOTE_NOTICE, MEMORY_QUOTE_TAG, MESSAGE_QUOTE_NOTICE, MESSAGE_QUOTE_TAG, Item
from earmark.kinds import ACTION_KINDS, MESSAGE_KINDS
from earmark.text.clean import one_line
from earmark.text.fences import code_blocks, fenced, with_fence_closed

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})
# An edit's first line names the file already.
_DIFF_HEADER = r"\n--- .*\n\+\+\+ .*"


class Quoting:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def format(self) -> str:
        return str(self._backend.settings["quote.format"])

    def quote(self, items: Sequence[Item], format: str | None = None) -> str:
        """Each item whole, and by default in the format of the settings."""
        texts = self.whole_texts(items)
        return quote(
            (item._replace(text=texts.get(item.id, item.text)) for item in items), format or self.format
        )

    def whole_texts(self, items: Sequence[Item]) -> dict[str, str]:
        """By id, where there is more than the item's text: a command's output, a diff, a plan's tasks, a digest."""
        actions = [item for item in items if item.kind in ACTION_KINDS]
        texts = self._backend.search.transcripts.whole_texts(actions) if actions else {}
        for item in items:
            if item.kind == "edit" and item.id in texts:
                texts[item.id] = re.sub(_DIFF_HEADER, "", texts[item.id], count=1)
            elif item.kind == "conversation":
                from earmark.operations.continuing import Continuing  # Slow to load.

                continuing = Continuing(self._backend)
                with contextlib.suppress(NotFound):
                    texts[item.id] = continuing.digest(continuing.source_of(item), marked=False)
            elif item.kind == "plan":
                # A plan of the trash, or an earlier version, is only its own text.
                with contextlib.suppress(NotFound):
                    tasks = self._backend.home_of(item).workspace.plans.holding(item).tasks
                    texts[item.id] = "\n".join([item.text, "", *map(_task_line, tasks)])
        return {item_id: text.rstrip("\n") for item_id, text in texts.items()}


def quote(items: Iterable[Item], format: str = "xml") -> str:
    """Of the texts that the items hold."""
    return "".join(_quoted(item, item.text, format, is_excerpt=False) for item in items)


def quote_excerpt(item: Item, passage: str, format: str = "xml") -> str:
    """Quotes a part of the item's text, and says that it is one."""
    return _quoted(item, passage, format, is_excerpt=passage != item.text)


def quote_lines(item: Item, chosen: range, format: str = "xml", *, is_block: bool = False) -> str:
    """An excerpt by line numbers. Code keeps its fence in Markdown, and where it was chosen as a block."""
    lines = item.text.rstrip("\r\n").split("\n")
    passage = "\n".join(lines[chosen.start : chosen.stop]).rstrip("\r")
    for block in code_blocks(lines):
        if item.kind in ACTION_KINDS or not block.start <= chosen.start <= block.end:
            continue
        if format == "markdown" or is_block:
            passage = with_fence_closed(f"{block.fence}{block.language}\n{passage}")
    return quote_excerpt(item, passage, format)


def _task_line(task: Item) -> str:
    line = f"- [{'x' if task.status == 'done' else ' '}] " + task.text.replace("\n", "\n  ")
    if task.status in ("done", "pending"):
        return line
    state = ": ".join(filter(None, [str(task.status).replace("_", " "), task.details.get("reason")]))
    return f"{line} ({one_line(state)})"


def _quoted(item: Item, text: str, format: str, *, is_excerpt: bool) -> str:
    if format == "plain":
        return f"{text}\n\n"
    if format == "markdown":
        return _as_markdown(item, text, is_excerpt=is_excerpt)
    return _as_xml(item, text, is_excerpt=is_excerpt)


def _as_markdown(item: Item, text: str, *, is_excerpt: bool) -> str:
    """Between a line that says what it is and a rule, so that the text itself needs no change."""
    notes = [f"{item.role} message" if item.role else item.kind]
    if item.status:
        notes.append(one_line(item.status).replace("_", " "))
    if item.time is not None:
        notes.append(clock.to_local(item.time))
    notes += map(one_line, item.where_it_holds())
    if item.stale:
        notes.append("possibly stale")
    if is_excerpt:
        notes.append("excerpt")
    if item.kind in ACTION_KINDS:
        text = fenced(text, "diff" if item.kind == "edit" else "console")
    return f"**Quoted {' · '.join(notes)}**\n\n{with_fence_closed(text)}\n\n---\n\n"


def _as_xml(item: Item, text: str, *, is_excerpt: bool) -> str:
    time = None if item.time is None else clock.to_iso(item.time)
    if item.kind in MESSAGE_KINDS:
        tag, notice = MESSAGE_QUOTE_TAG, MESSAGE_QUOTE_NOTICE
        attributes = {"role": item.role, "message_timestamp": time}
    else:
        tag, notice = MEMORY_QUOTE_TAG, MEMORY_QUOTE_NOTICE
        attributes = {"kind": item.kind, "time": time or "", "possibly_stale": "true" if item.stale else None}
        attributes["holds"] = ", ".join(item.where_it_holds()) or None
    if is_excerpt:
        attributes["excerpt"] = "true"
    written = "".join(
        f' {name}="{value.translate(_ESCAPES)}"' for name, value in attributes.items() if value is not None
    )
    return f"<{tag}{written}>\n{text.translate(_ESCAPES)}\n</{tag}>\n\n{notice}\n\n"
