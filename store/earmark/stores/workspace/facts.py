"""Facts and lessons. A key replaces a record's text, and a repeat is not stored twice."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from earmark.errors import Refused
from earmark.item import SHORT_ID_LENGTH, Item
from earmark.stores.checks import checked_name, checked_tags, checked_text, refuse_keyed_secret
from earmark.stores.workspace import citations
from earmark.stores.workspace.duplicates import compare
from earmark.stores.workspace.items import ItemTable
from earmark.stores.workspace.model import FACT_OR_LESSON, LIVE, Record


class Remembered(NamedTuple):
    item: Item
    # "added", "superseded", "confirmed" (the key had this text already) or "duplicate" (nothing new stored).
    outcome: str
    # Records on the same subject that say something else.
    similar: Sequence[Item] = ()


class Facts:
    def __init__(self, table: ItemTable) -> None:
        self._table = table

    def remember(
        self,
        text: str,
        *,
        kind: str | None,
        key: str | None,
        files: Sequence[str] = (),
        tags: Iterable[str] = (),
        pin: bool = False,
    ) -> Remembered:
        table = self._table
        if kind not in (None, "fact", "lesson"):
            raise Refused(f"Only a fact or a lesson is remembered this way, not a {kind}.")
        text, new_tags = checked_text(text), checked_tags(tags)
        key = checked_name(key, "The key") if key and key.strip() else None
        refuse_keyed_secret(key, text)
        cited = self._cite(files)
        with table.writing():
            known, similar = (self._named(key, text), []) if key else self._alike(text)
            if known is None:
                record = table.add(kind or "fact", text, key=key, files=cited, tags=new_tags, pinned=pin)
                return Remembered(table.checked_item(record), "added", similar)
            marks: dict[str, Any] = {
                "tags": checked_tags([*known.tags, *new_tags]),
                "pinned": known.pinned or pin,
            }
            renewed = citations.renewed(known.files, table.project)
            if key is None:
                # Said again here and now, it is out of doubt.
                if not {"unmerged_branch", "outdated_by"}.isdisjoint(self._details_here(known)):
                    marks |= self._said_again(known)
                record = table.change(known, "marked", files={**known.files, **renewed, **cited}, **marks)
                return Remembered(table.checked_item(record), "duplicate", similar)
            refuse_keyed_secret(known.key, text)
            if known.key or known.id.startswith(key.lower()):
                key = known.key
            outcome, restated = "superseded", table.provenance()
            if known.text == text:
                outcome, restated = "confirmed", self._said_again(known)
            record = table.change(
                known,
                outcome,
                text=text,
                kind=kind or known.kind,
                key=key,
                files=cited or renewed,
                **marks | restated,
            )
            return Remembered(table.checked_item(record), outcome)

    def relabel(self, item: Item, *, kind: str, key: str | None, files: Sequence[str] | None) -> Item:
        """Sets what differs from the item as it was read. None leaves a part as it is."""
        table = self._table
        fields: dict[str, Any] = {}
        with table.changing(item) as record:
            if kind != item.kind:
                fields["kind"] = kind
            if key is not None and key != (item.key or ""):
                fields["key"] = checked_name(key, "The key") if key else None
                refuse_keyed_secret(key, record.text)
                if holder := table.first(f"key = ? AND id != ? AND {LIVE}", fields["key"], record.id):
                    raise Refused(
                        f"The key {key!r} belongs to {holder.id[:SHORT_ID_LENGTH]}. Choose another."
                    )
            known = item.details.get("files", {})
            if files is not None and set(files) != set(known):
                kept = {name: digest for name, digest in record.files.items() if name in files}
                new = [name for name in files if name not in known]
                fields["files"] = kept | self._cite(new)
            return table.checked_item(table.change(record, "edited", **fields))

    def keep_beside(self, item: Item, other_id: str) -> None:
        """Says that it still holds, though it seems to conflict with the other."""
        with self._table.changing(item) as record:
            others = f"{record.details.get('holds_beside', '')} {other_id}".strip()
            self._table.change(record, "confirmed", details={**record.details, "holds_beside": others})

    def with_id(self, start: str) -> Record | None:
        """The one whose id starts so, if that is as long as ids are shown."""
        if len(start) < SHORT_ID_LENGTH:
            return None
        found = self._table.select(f"id >= ?1 AND id < ?1 || '~' AND +{FACT_OR_LESSON}", start.lower())
        return found[0] if len(found) == 1 else None

    def _said_again(self, record: Record) -> dict[str, Any]:
        """Its new provenance. What held on the trunk does not become this branch's alone."""
        if "unmerged_branch" in self._details_here(record):
            return self._table.provenance()
        return self._table.provenance() | {"branch": record.branch}

    def _details_here(self, record: Record) -> Mapping[str, Any]:
        return self._table.as_they_hold([self._table.item(record)])[0].details

    def _cite(self, files: Sequence[str]) -> dict[str, str]:
        table = self._table
        if files and table.is_global:
            raise Refused("A global record cannot cite a project's file. Leave the file out.")
        return citations.cite(files, table.caller.cwd, table.project)

    def _named(self, key: str, text: str) -> Record | None:
        """The record that the key replaces. It may also be an id."""
        table = self._table
        if record := table.first(f"key = ? AND {LIVE} ORDER BY time DESC", key):
            return record
        if record := self.with_id(key):
            return record
        # The same words, stored earlier without a key, take this one instead of gaining a twin.
        return table.first(f"{FACT_OR_LESSON} AND key IS NULL AND text = ?", text)

    def _alike(self, text: str) -> tuple[Record | None, list[Item]]:
        """The record that says the same, and those on the same subject."""
        table = self._table
        stored = dict(
            table.query(f"SELECT id, text FROM records WHERE {FACT_OR_LESSON} ORDER BY time DESC, id")
        )
        if not stored:
            return None, []
        duplicate, similar = compare(text, stored)
        others = [item for other in similar for item in table.items("id = ?", other)]
        return table.get(duplicate) if duplicate else None, others
