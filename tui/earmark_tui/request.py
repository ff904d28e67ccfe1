"""What a caller asks of the picker, and what it gets back."""

from typing import NamedTuple

from earmark.item import Item
from earmark.search.query import Scope


class Request(NamedTuple):
    query: str = ""
    # One of `views.VIEWS`.
    view: str = "all"
    # The host's own keys for deleting, as pi spells them. They take the place of Ctrl+D.
    delete_keys: tuple[str, ...] = ()
    # Offers Ctrl+G, which ends the picker so that the caller can open the user's real editor.
    offers_editor: bool = False
    # Raw terminal input that reached the caller but was meant for the picker.
    typed: str = ""
    # Starts in this item's conversation, at the item.
    at: Item | None = None
    # None for this directory, or the nearest scope that has results.
    scope: Scope | None = None
    # For a shell: lists only commands, and gives the chosen one's line in place of a quote.
    wants_command: bool = False
    # The caller is the agent of `memory.session`: it has a launch key, and can switch to another conversation.
    is_inside_agent: bool = False


class Outcome(NamedTuple):
    # The quote, exactly as the library made it; None if the person chose nothing.
    text: str | None = None
    wants_editor: bool = False
    # What the caller should still tell the person.
    notice: str | None = None
    # The transcript of the conversation that the calling agent is to go on with.
    switch_to: str | None = None
