"""A purge's step in the index of transcripts. They are never changed, so it records what to leave out of them."""

import re
from collections.abc import Sequence
from functools import partial

from earmark.history.kept import KeptTranscripts
from earmark.item import Item
from earmark.search.erased_text import digests_of
from earmark.search.hidden import Hidden
from earmark.search.history import HistoryIndex
from earmark.search.indexer import Indexer, writing
from earmark.search.keeping import without_passages
from earmark.stores.base import ERASED
from earmark.stores.directory import Stores
from earmark.stores.personal import Personal

# A text that more messages hold is a common phrase, and blanking it would only spoil them.
MOST_MESSAGES_BLANKED = 20


def erase_from_history(
    history: HistoryIndex, stores: Stores, texts: Sequence[str], ids: Sequence[str]
) -> list[Item]:
    """The items with these ids leave the index for good, and the texts are blanked wherever they stand.

    What either said is blanked in every action too, now and later. Returns all the items that held any of it.
    """
    indexer, personal = Indexer(history, stores), stores.personal
    indexer.run()
    changed = history.placed_items(history.rowids_of(ids))
    purged = list(changed.values())
    holders, erased = dict(changed), [own_words(item) for item in purged]
    passages = []
    for text in map(str.strip, texts):
        found = history.placed_items(history.messages_holding(text))
        holders |= found
        if len(text) >= len(ERASED) and len(found) <= MOST_MESSAGES_BLANKED:
            _record_spans(personal, text, list(found.values()))
            changed |= found
            passages.append(text)
    erased += passages
    personal.hide("erased-words", *{digest for text in erased for digest in digests_of(text)})
    personal.hide("erased", *ids)
    with writing(history, stores) as writer:
        writer.read_again(list(changed))
        actions = writer.blank_erased() if erased else []
        is_renamed = bool(erased) and writer.blank_names()
    if changed or actions or is_renamed:
        kept = KeptTranscripts(stores.paths)
        kept.erase([item.id for item in purged])
        others = [item.id for item in changed.values() if item.id not in ids]
        kept.blank_messages(others, partial(without_passages, passages), personal.hidden("message"))
        kept.blank_words(Hidden(personal).erased_text.blanked, personal.hidden("message"))
        indexer.run()
    if changed or actions or is_renamed or ids:
        history.scrub()
    return [*holders.values(), *actions]


def own_words(item: Item) -> str:
    """The file's other edits keep their path."""
    return item.text.partition("\n")[2] if item.kind == "edit" else item.text


def _record_spans(personal: Personal, text: str, messages: list[Item]) -> None:
    """Where the text stands, without the text."""
    spans = (
        f"{message.id} {found.start()} {found.end()}"
        for message in messages
        for found in re.finditer(re.escape(text), message.text, re.IGNORECASE)
    )
    personal.hide("erased-span", *spans)
