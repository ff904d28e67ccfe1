"""What a model may see of a handoff or a log entry that repeats something which was hidden since."""

from collections.abc import Callable, Mapping

from earmark.history.model import Conversation
from earmark.item import Item
from earmark.kinds import SUMMARY_KINDS
from earmark.search.erased_text import ErasedText, digests_of
from earmark.search.hidden import Hidden
from earmark.search.index import Hit
from earmark.stores.personal import Personal
from earmark.stores.workspace.handoffs import each_text


def without_hidden(
    items: Mapping[Hit, Item],
    personal: Personal,
    load: Callable[[list[str]], list[Item]],
    *,
    are_matches: bool,
) -> dict[Hit, Item]:
    """`load` gives messages and actions by id. Where the items `are_matches`, hidden words may be what matched."""
    hidden, ids = Hidden(personal), list(personal.hidden("message"))
    forgotten = load(ids) if ids else []
    said = ErasedText(
        digest for each in forgotten if each.kind == "message" for digest in digests_of(each.text)
    )
    shown = {}
    for hit, item in items.items():
        left = item
        if item.kind == "handoff" and hidden.covers(
            Conversation(item.agent or "", item.session or "", item.cwd)
        ):
            continue
        if item.kind in SUMMARY_KINDS:
            # Other conversations run the same commands.
            own = [each for each in forgotten if each.kind != "message" and each.session == item.session]
            done = ErasedText(digest for each in own for digest in digests_of(each.text))
            left = _blanked(_blanked(item, said), done)
        if left.text == item.text or not are_matches:
            shown[hit] = left
    return shown


def _blanked(summary: Item, words: ErasedText) -> Item:
    return summary._replace(
        text=words.blanked(summary.text),
        session_name=each_text(words.blanked, summary.session_name),
        details=each_text(words.blanked, summary.details),
    )
