"""The files that supply the curated shelf."""

from pathlib import Path

from earmark.errors import ForeignDocument
from earmark.search.curated import Changes, Feed
from earmark.search.selection import facet
from earmark.sources import Sources

SAVED = facet("feed", "saved")


def saved_feed(sources: Sources) -> Feed:
    def changes(since: str) -> Changes:
        contents = sources.saved.load()
        return Changes(contents.items, problem=contents.problem)

    return Feed(
        SAVED, lambda: f"{sources.saved.path}:{stamp}" if (stamp := sources.saved.stamp()) else "", changes
    )


def notes_feed(sources: Sources, path: Path) -> Feed:
    """`sources` are those of the file's project, whose database holds the entries' pins and tags."""
    from earmark.notes import files

    def stamp() -> str:
        of_file = files.stamp(path)
        return of_file and f"{of_file}:{sources.workspace.notes_stamp()}"

    def changes(since: str) -> Changes:
        from earmark.notes.safekeeping import back_up_notes

        back_up_notes(sources.paths, path)
        try:
            return Changes(sources.workspace.annotated(files.read_items(path)))
        except ForeignDocument:
            # Only where it stands in the way of notes is it worth a warning.
            if path.parent == sources.cwd:
                raise
            return Changes([])

    return Feed(facet("feed", str(path)), stamp, changes)


def workspace_feed(sources: Sources) -> Feed:
    workspace = sources.workspace
    return Feed(
        facet("feed", str(workspace.path)), workspace.stamp, lambda since: Changes(*workspace.changes(since))
    )
