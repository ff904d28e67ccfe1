"""Moving the oldest sessions out of pi.md."""

from earmark.notes.document import Document
from earmark.notes.front_matter import FrontMatter
from earmark.notes.outline import ensure_part, insert_block
from earmark.notes.sessions import Block, find_blocks
from earmark.notes.writer import Draft, Writer


def archive_old_sessions(writer: Writer, draft: Draft, keep: int, spared: Block) -> None:
    """The archive is written first, so a crash leaves a session in both files rather than in neither."""
    document = draft.document
    blocks = find_blocks(document)
    others = [block for block in blocks if block.heading != spared.heading]
    old = others[: max(len(blocks) - keep, 0)]
    if not old:
        return

    def add_to(archive: Draft) -> None:
        archive.begin("en", draft.front_matter.get("created"))
        present = {block.identity: block for block in find_blocks(archive.document)}
        # A copy that a killed writer left is out of date by now.
        _remove(archive.document, [present[block.identity] for block in old if block.identity in present])
        lines = [line for block in old for line in document.lines[block.heading.start : block.heading.end]]
        insert_block(archive.document, ensure_part(archive.document, "sessions", False).end, lines, False)
        archive.front_matter.add_sessions([block.record for block in old if block.record])

    writer.write(add_to, is_archive=True)
    _remove(document, old)


def _remove(document: Document, blocks: list[Block]) -> None:
    for heading in sorted({block.heading for block in blocks}, key=lambda found: -found.start):
        document.splice(heading.start, heading.end, [])
    FrontMatter(document).remove_sessions(
        list({block.position for block in blocks if block.position is not None})
    )
