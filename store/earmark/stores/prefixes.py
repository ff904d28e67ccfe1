"""Any unambiguous start of an id stands for the id."""

import re
from collections.abc import Sequence

from earmark.errors import NotFound, Refused
from earmark.item import Item
from earmark.text.clean import preview

_MAX_LISTED = 10
# Whoever says "task 2" means the second, and not one whose random id happens to start so.
_PLACE = r"\d\d?"


def only_match(wanted: str, candidates: Sequence[Item], what: str = "") -> Item:
    """An id that is given whole wins over the longer ones that start with it. `what` names what was sought."""
    exact = [item for item in candidates if wanted.strip() in (item.id, item.message_id)]
    if len(candidates) == 1 and not exact and re.fullmatch(_PLACE, wanted.strip()):
        raise Refused(
            f"{wanted.strip()} looks like a place in a list. Give the item's id, which every list shows."
        )
    if exact or len(candidates) == 1:
        return (exact or candidates)[0]
    shown = repr(preview(wanted, 60))
    if not candidates:
        subject = f"No {what} of this project" if what else "Nothing"
        raise NotFound(f"{subject} has the id {shown}. `earmark search` lists items with their ids.")
    lines = [f"  {item.id}  {item.kind}  {preview(item.text, 60)}" for item in candidates[:_MAX_LISTED]]
    raise Refused("\n".join([f"More than one id starts with {shown}. Give more of it:", *lines]))
