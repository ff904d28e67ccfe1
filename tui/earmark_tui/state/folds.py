"""A conversation's commands and edits: each run of them as one summary, or all of them in full."""

import os
from collections.abc import Sequence
from itertools import groupby

from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.memory import Memory
from earmark.present import describe
from earmark.text import preview
from earmark_tui.display_kinds import FOLD
from earmark_tui.whole import as_indexed, is_excerpt, made_whole

_NAME_LENGTH = 40


def folded(items: Sequence[Item]) -> list[Item]:
    shown: list[Item] = []
    for is_action, run in groupby(items, lambda item: item.kind in ACTION_KINDS):
        members = list(run)
        shown += [_fold(members)] if is_action else members
    return shown


def unfolded(memory: Memory, items: Sequence[Item], shown: Sequence[Item], at: Item) -> list[Item]:
    """What is `shown` already is not read again.

    The output of a command that only looks around would bury the rest, so it is left out unless one came for it.
    """
    known = {
        (item.id, item.status, as_indexed(item).text): item
        for item in shown
        if item.kind in ACTION_KINDS and not is_excerpt(item)
    }
    items = [known.get((item.id, item.status, item.text), item) for item in items]
    wanted = [item for item in items if item.id == at.id or not item.details.get("only_looks")]
    whole = {item.id: item for item in made_whole(memory, wanted)}
    return [whole.get(item.id, item) for item in items]


def _fold(actions: list[Item]) -> Item:
    """It has its first action's id, so that the cursor stays there when it opens."""
    names = dict.fromkeys(preview(_name(action), _NAME_LENGTH) for action in actions)
    return actions[0]._replace(kind=FOLD, text=" · ".join(names), status=None, details={"actions": actions})


def _name(action: Item) -> str:
    if action.kind == "edit":
        return os.path.basename(action.text.partition("\n")[0])
    return describe.short_command(action)
