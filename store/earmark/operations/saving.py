"""Saving a message of a conversation."""

from earmark.backend import Backend
from earmark.errors import NotFound, Refused
from earmark.item import Item
from earmark.kinds import ACTION_KINDS
from earmark.search.query import Query, Scope
from earmark.stores.saved.file import AlreadySaved

# How far back `latest_answer` looks past abandoned answers.
_ANSWERS_CONSIDERED = 200


class Saving:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def warning(self) -> str | None:
        """Set when there are more saved messages than pi-recall reads."""
        return self._backend.saved.load().warning

    def save(self, message: Item) -> Item:
        if message.kind == "saved":
            raise AlreadySaved(message)
        if message.kind in ACTION_KINDS:
            raise Refused(f"Only messages can be saved. Quote this {message.kind}, or make a lesson of it.")
        if message.kind != "message":
            raise Refused(f"Only messages can be saved; this {message.kind} is kept already.")
        if message.abandoned:
            raise Refused(
                "That message is on an abandoned branch, and only an active branch's messages can be saved. "
                "It can still be quoted."
            )
        # A few agents record no directory, and pi-recall insists on one.
        said = self._backend.search.transcripts.as_said(message)._replace(
            cwd=message.cwd or str(self._backend.cwd)
        )
        self._backend.remember_directory()
        return self._backend.saved_store.add(said, message.details["entry"])

    def latest_answer(self) -> Item:
        """The live session's, or outside an agent this directory's."""
        scope: Scope = "session" if self._backend.session else "cwd"
        query = Query("", scope, ("saved", "message"), "assistant", _ANSWERS_CONSIDERED)
        for item in self._backend.search.find(query).items:
            if not item.abandoned and item.details.get("part") != "subagent":
                return item
        raise NotFound(
            f"No conversation in {self._backend.cwd} has an answer yet. "
            "`earmark search --scope all` lists the messages of other directories."
        )
