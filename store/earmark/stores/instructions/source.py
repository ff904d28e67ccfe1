"""What the search index reads of an instruction file. Every search imports this, so the parser loads on demand."""

import os
from collections import Counter
from functools import partial
from pathlib import Path

from earmark import policy
from earmark.errors import Refused
from earmark.item import Item, derived_id
from earmark.stores.base import Changes, IndexSource, Store
from earmark.stores.instructions.finder import MAX_BYTES
from earmark.system.files import decode, read_file, stamp


class InstructionStore(Store):
    def _read_only(self, item: Item) -> Refused:
        return Refused(
            f"The instruction {item.short_id} is line {item.details['line']} of {item.details['path']}, "
            "which earmark only reads. Change it there."
        )


def instruction_source(real: str) -> IndexSource:
    path = Path(real)
    return IndexSource(
        name=f"instructions {real}",
        directory=path.parent,
        files=[path],
        stamp=partial(stamp, path),
        changes=lambda since: Changes(read_instructions(path)),
    )


def read_instructions(path: Path) -> list[Item]:
    from earmark.stores.instructions.passages import passages_of

    passages = passages_of(decode(read_file(path, MAX_BYTES) or b""))
    modified = os.stat(path).st_mtime_ns // 1_000_000
    seen: Counter[str] = Counter()
    items = []
    for number, passage in enumerate(passages):
        seen[passage.text] += 1
        items.append(
            Item(
                id=derived_id("instruction", path, passage.text, seen[passage.text]),
                kind="instruction",
                text=policy.redacted(passage.text),
                # Lists put the newest first, and this keeps the file's order in them.
                time=max(0, modified - number),
                cwd=str(path.parent),
                details={
                    "path": str(path),
                    "line": passage.line,
                    "section": policy.redacted(passage.section),
                },
            )
        )
    return items
