"""The conversation of the agent that earmark runs in, which may be ahead of its transcript or have none."""

from pathlib import Path

from earmark import clock
from earmark.history.model import Conversation, LiveSession
from earmark.item import Item
from earmark.search.history import in_conversation, message_item, own_facets
from earmark.search.index import Document
from earmark.search.indexes import Indexes
from earmark.search.order import Use
from earmark.search.selection import facet
from earmark.stores.directory import Stores
from earmark.system import database
from earmark.system.files import stamp
from earmark.system.paths import normalise


class Live:
    def __init__(self, stores: Stores, indexes: Indexes) -> None:
        self._stores = stores
        self._indexes = indexes
        # The session as the agent last described it.
        self._session: LiveSession | None = None
        self._described_at = 0
        self._file_stamp = ""
        self._items: dict[str, Item] = {}

    @property
    def conversation(self) -> Conversation | None:
        session = self._stores.session
        return session and Conversation(
            session.agent, session.id, str(self._stores.cwd), session.name or None
        )

    def items(self) -> dict[str, Item]:
        """The messages of its active branch, by id and in order."""
        session, conversation = self._stores.session, self.conversation
        if session is self._session:
            return self._items
        self._session, self._described_at, self._items = session, clock.now(), {}
        if session and conversation:
            self._file_stamp = session.file_stamp or _file_stamp(session)
            for said in session.messages or ():
                if item := message_item(session.agent, said):
                    self._items[item.id] = in_conversation(
                        item, conversation, said.entry, cwd=None, branch=said.branch, abandoned=False
                    )
        return self._items

    def corrected(self, found: list[Item]) -> list[Item]:
        """Items of transcripts as the session has them, which its file may not tell."""
        live, session = self.items(), self._session
        if not session:
            return found
        # Once the agent has written again, as when an answer ends, its file tells which branch is active.
        knows_better = session.messages is not None and _file_stamp(session) == self._file_stamp

        def is_left_behind(item: Item) -> bool:
            is_ours = item.kind == "message" and item.session == session.id
            return knows_better and is_ours and (item.time or 0) < self._described_at

        return [
            live.get(item.id) or (item._replace(status="abandoned") if is_left_behind(item) else item)
            for item in found
        ]

    def fill_index(self) -> None:
        """Gives the index in memory those of its messages that no transcript holds."""
        self.items()
        self._indexes.history.remembered("live", self._session, self._fill_index)

    def _fill_index(self) -> None:
        index, history = self._indexes.live, self._indexes.history
        wanted = [_document(item) for item in self._items.values() if not history.rowids_of([item.id])]
        by_id = {document.item.id: document for document in wanted}
        present = dict(index.connection.execute("SELECT id, facets FROM documents"))
        # Documents of an earlier session carry that session's facets.
        kept = {id_ for id_, facets in present.items() if id_ in by_id and by_id[id_].facets == facets}
        new = [document for document in wanted if document.item.id not in kept]
        with database.transaction(index.connection):
            index.remove(index.rowids_of(present.keys() - kept))
            index.add(new, [Use.ASIDE if "part" in document.item.details else Use.SAID for document in new])


def _document(item: Item) -> Document:
    properties = {"session": item.session, "agent": item.agent, "dir": normalise(item.cwd or "")}
    facets = (facet(name, value or "") for name, value in properties.items())
    return Document(item, " ".join([own_facets(item), *facets]))


def _file_stamp(session: LiveSession) -> str:
    return stamp(Path(session.file)) if session.file else ""
