"""A whole home as one text file, with databases as SQL, and back again in another place."""

import re
import sqlite3
from contextlib import closing
from hashlib import blake2b

PLACEHOLDER = "/srv/home"
# Backups and sync state are filed under a hash of the project's path.
PROJECT_HASH = "PROJECT-HASH"
LISTINGS = {
    "items": ("search", "--limit", 100),
    "trash": ("restore",),
    "links": ("link", "list"),
    "events": ("events", "--limit", 100),
}
_LEFT_OUT = re.compile(r"^\.cache/|^remote\.git/|/locks/|-wal$|-shm$")


def pack(home):
    files = sorted(path for path in home.rglob("*") if path.is_file())
    names = [path.relative_to(home).as_posix() for path in files]
    text = "".join(
        f"==> {name} <==\n{_as_text(home / name)}\n" for name in names if not _LEFT_OUT.search(name)
    )
    text = text.replace(str(home), PLACEHOLDER).replace(_project_hash(home), PROJECT_HASH)
    # Agents name a transcript's folder after its directory.
    return text.replace(str(home).replace("/", "-"), PLACEHOLDER.replace("/", "-"))


def unpack(text, home):
    text = text.replace(PLACEHOLDER, str(home)).replace(PROJECT_HASH, _project_hash(home))
    _, *parts = re.split(r"^==> (.+) <==\n", text, flags=re.MULTILINE)
    for name, content in zip(parts[::2], parts[1::2], strict=True):
        path = home / name
        _make_private_folder(path.parent)
        if content.startswith("PRAGMA application_id"):
            with closing(sqlite3.connect(path)) as connection:
                connection.executescript("PRAGMA synchronous = OFF;" + content)
        else:
            path.write_text(content.removesuffix("\n"))
        path.chmod(0o600)


def _make_private_folder(folder):
    if not folder.exists():
        _make_private_folder(folder.parent)
        folder.mkdir(mode=0o700)


def _project_hash(home):
    return blake2b(str(home / "orchard").encode(), digest_size=8).hexdigest()


def _as_text(path):
    if not path.read_bytes().startswith(b"SQLite format 3"):
        return path.read_text()
    with closing(sqlite3.connect(path)) as connection:
        lines = [
            f"PRAGMA {name} = {connection.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version", "journal_mode")
        ]
        dump = "\n".join([*lines, *connection.iterdump()])
    return re.sub(r"\bX'([0-9A-F]+)'", _readable_blob, dump)


def _readable_blob(match):
    """A saved message's line is stored as bytes, and holds a path."""
    text = bytes.fromhex(match[1]).decode().replace("'", "''")
    return f"CAST('{text}' AS BLOB)"
