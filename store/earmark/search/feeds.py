"""The files that supply the curated shelf."""

from pathlib import Path

from earmark.errors import ForeignDocument
from earmark.search.curated import Changes, Feed
from earmark.search.selection import facet
from earmark.stores.directory import Stores

SAVED = facet("feed", "saved")


def saved_feed(stores: Stores) -> Feed:
    def changes(since: str) -> Changes:
        contents = stores.saved.load()
        return Changes(contents.items, problem=contents.problem)

    return Feed(
        SAVED, lambda: f"{stores.saved.path}:{stamp}" if (stamp := stores.saved.stamp()) else "", changes
    )


def notes_feed(stores: Stores, path: Path) -> Feed:
    """`stores` are those of the file's project, whose database holds the entries' pins and tags."""
    from earmark.stores.notes import location

    def stamp() -> str:
        of_file = location.stamp(path)
        return of_file and f"{of_file}:{stores.workspace.notes_stamp()}"

    def changes(since: str) -> Changes:
        from earmark.stores.notes.writer import back_up_notes

        back_up_notes(stores.paths, path)
        try:
            return Changes(stores.workspace.annotated(location.read_items(path)))
        except ForeignDocument:
            # Only where it stands in the way of notes is it worth a warning.
            if path.parent == stores.cwd:
                raise
            return Changes([])

    return Feed(facet("feed", str(path)), stamp, changes)


def workspace_feed(stores: Stores) -> Feed:
    workspace = stores.workspace
    return Feed(
        facet("feed", str(workspace.path)), workspace.stamp, lambda since: Changes(*workspace.changes(since))
    )
