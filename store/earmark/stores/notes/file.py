"""One pi.md or its archive, read from disk: whether it is ours to use, and its entries as items."""

import re
from functools import cached_property
from pathlib import Path

from earmark import clock
from earmark.errors import ForeignDocument, StoreError
from earmark.item import Item, derived_id
from earmark.stores.notes.document import Document
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.location import archive_file
from earmark.stores.notes.outline import PARTS, plain_title
from earmark.system.files import encoding_of, read_file
from earmark.system.repository import find_repository
from earmark.text.clean import encodable

FORMAT_VERSION = 1
MAX_BYTES = 8 * 1024 * 1024


def size_limit(is_archive: bool) -> int:
    """The archive only grows, and nobody edits it by hand."""
    return 8 * MAX_BYTES if is_archive else MAX_BYTES


class NotesFile:
    def __init__(
        self,
        notes_path: Path,
        *,
        is_archive: bool = False,
        content: bytes | None = None,
        keeps_bytes: bool = True,
    ) -> None:
        """`content` stands in for what is on disk, as for another machine's copy."""
        self.notes_path = notes_path
        self.is_archive = is_archive
        self.path = archive_file(notes_path) if is_archive else notes_path
        self.limit = size_limit(is_archive)
        if is_archive and self.path.parent.is_symlink():
            raise StoreError(f"{self.path.parent} is a symbolic link. Replace it with the folder itself.")
        # None when there is no file.
        self.content = read_file(self.path, self.limit) if content is None else content
        self.encoding = encoding_of(self.content or b"")
        # A stray byte in UTF-8 is written back as it was. A merge compares it as other machines have it.
        self._errors = "surrogateescape" if keeps_bytes and self.encoding == "utf-8" else "replace"
        self.document = Document((self.content or b"").decode(self.encoding, self._errors))
        if not self.is_blank:
            self._check()

    @property
    def is_blank(self) -> bool:
        return not any(line.strip() for line in self.document.lines)

    @property
    def front_matter(self) -> FrontMatter:
        return FrontMatter(self.document)

    def entries(self) -> list[Entry]:
        # Asking for the language alone must stay quick.
        from earmark.stores.notes.entries import read_entries

        return read_entries(self.document)

    def items(self) -> list[Item]:
        # A session that is only its start and end has nothing to find.
        return [self.item(entry) for entry in self.entries() if entry.text]

    def id_of(self, entry: Entry) -> str:
        return derived_id(self._identity, entry.key)

    def item(self, entry: Entry) -> Item:
        fields = entry.fields
        item = Item(
            id=self.id_of(entry),
            kind=entry.kind,
            text=encodable(entry.text),
            time=entry.time,
            cwd=str(self.notes_path.parent),
            status=entry.status,
            details={"file": str(self.notes_path), **fields},
        )
        if entry.kind != "session":
            return item
        details = {**item.details, "archived": self.is_archive}
        return item._replace(session=fields["session"], session_name=fields["title"] or None, details=details)

    @cached_property
    def _identity(self) -> str:
        """Survives a move or a rename of the project, unless the file does not say when it was created."""
        return self._identity_under(self._top)

    @property
    def _top(self) -> Path:
        repository = find_repository(self.notes_path.parent)
        return repository.checkout if repository else self.notes_path.parent

    def ids_under_nearer_tops(self) -> dict[str, str]:
        """Each entry's id, by those that it had while its repository began further down, or it had none."""
        below = [folder for folder in self.notes_path.parents if self._top in folder.parents]
        identities = set(map(self._identity_under, below)) - {self._identity}
        entries = self.entries() if identities else []
        return {derived_id(old, entry.key): self.id_of(entry) for old in identities for entry in entries}

    def _identity_under(self, top: Path) -> str:
        folder = self.notes_path.parent
        created = self.front_matter.get("created")
        if not created:
            return str(folder)
        # A time without a zone would be another moment on another machine.
        moment = clock.parse(created) if re.search(r"Z$|[+-]\d\d:\d\d$", created) else None
        return derived_id(moment or created, folder.relative_to(top).as_posix())

    def encoded(self) -> bytes:
        return self.document.text.encode(self.encoding, self._errors)

    def _check(self) -> None:
        front_matter = self.front_matter
        version = front_matter.get("punched-version")
        if not version and not self._looks_like_notes():
            raise ForeignDocument(
                f"{self.path} is some other document, not project notes, so it is left alone. "
                "Choose another name with `earmark config notes.filename NAME --project`."
            )
        if self.document.front_matter is None and self._has_broken_front_matter():
            raise StoreError(
                f"{self.path}: its front matter must stand first, between two `---` lines. Correct it."
            )
        version = version or front_matter.get("version") or str(FORMAT_VERSION)
        major = re.match(r"v?([0-9]{1,6})(?![0-9])", version)
        if not major or int(major[1]) > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} is in format version {version[:20]}, and this earmark knows version "
                f"{FORMAT_VERSION}, so it is left alone. Upgrade earmark."
            )

    def _looks_like_notes(self) -> bool:
        """`Scope` or `TODO` could head anyone's document, so only a part's full title counts."""
        titles = {plain_title(part.title) for part in PARTS.values() if not part.parent}
        return (
            all(map(self.front_matter.get, ("version", "project", "lastUpdated")))
            or any(plain_title(heading.title) in titles for heading in self.document.headings(2))
            or any(re.match(r"# \W*pi\.md [—–-] ", line) for line in self.document.lines[:200])
        )

    def _has_broken_front_matter(self) -> bool:
        above = range(self.document.next_heading(-1, 2))
        lines = (self.document.lines[at] for at in above if at not in self.document.opaque)
        return any(line.startswith("punched-version:") for line in lines)


def read_files(path: Path) -> list[NotesFile]:
    """The notes, then their archive; the order in which a session that is moving cannot be missed."""
    return [NotesFile(path), NotesFile(path, is_archive=True)]


def read_items(path: Path) -> list[Item]:
    """In the order of the file, with archived sessions last. Raises StoreError for a file we leave alone."""
    items: dict[str, Item] = {}
    for file in read_files(path):
        for item in file.items():
            # A writer that was killed while archiving leaves a session in both files.
            items.setdefault(item.id, item)
    return list(items.values())


def why_foreign(path: Path) -> str | None:
    """None for notes, also for those that cannot be used as they are."""
    try:
        NotesFile(path)
    except ForeignDocument as error:
        return str(error)
    except (StoreError, OSError):
        pass
    return None
