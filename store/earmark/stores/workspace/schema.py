"""The stored format. A released migration never changes; a new one goes at the end."""

from earmark.system.database import Migration

# "Earm" in ASCII.
APPLICATION_ID = 0x4561726D

# Nothing but ids is UNIQUE: merging two machines' copies may bring two rows with one key for a moment.
_FIRST: Migration = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "INSERT INTO meta VALUES ('id', lower(hex(randomblob(8))))",
    """CREATE TABLE records (
        id TEXT PRIMARY KEY NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, time INTEGER NOT NULL,
        key TEXT COLLATE NOCASE, status TEXT, plan TEXT, position INTEGER,
        source TEXT, target TEXT, relation TEXT, entry TEXT,
        tags TEXT NOT NULL, pinned INTEGER NOT NULL, files TEXT NOT NULL, details TEXT NOT NULL,
        author TEXT, agent TEXT, session TEXT, branch TEXT, cwd TEXT NOT NULL,
        created INTEGER NOT NULL, updated INTEGER NOT NULL, revision INTEGER NOT NULL,
        trashed INTEGER, trash_reason TEXT
    )""",
    "CREATE INDEX records_by_kind ON records (kind, time)",
    "CREATE INDEX records_by_key ON records (key) WHERE key IS NOT NULL",
    "CREATE INDEX records_by_plan ON records (plan) WHERE plan IS NOT NULL",
    "CREATE INDEX records_by_source ON records (source) WHERE source IS NOT NULL",
    "CREATE INDEX records_by_target ON records (target) WHERE target IS NOT NULL",
    "CREATE INDEX records_by_entry ON records (entry) WHERE entry IS NOT NULL",
    "CREATE INDEX records_pinned ON records (time) WHERE pinned",
    """CREATE TABLE events (
        id TEXT PRIMARY KEY NOT NULL, item TEXT NOT NULL, kind TEXT NOT NULL, action TEXT NOT NULL,
        time INTEGER NOT NULL, revision INTEGER NOT NULL,
        author TEXT, agent TEXT, session TEXT, branch TEXT, reason TEXT, before TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_item ON events (item)",
    # The ids that a pi.md entry has had, each with its entry row.
    "CREATE TABLE aliases (id TEXT PRIMARY KEY NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE tombstones (id TEXT PRIMARY KEY NOT NULL, time INTEGER NOT NULL)",
    # The tables below concern this copy alone.
    # Erased records whose bytes may linger in free pages, the log or a backup.
    "CREATE TABLE unscrubbed (id TEXT PRIMARY KEY NOT NULL)",
    # Writes to pi.md that have begun.
    "CREATE TABLE intents (id TEXT PRIMARY KEY NOT NULL, path TEXT NOT NULL, body TEXT NOT NULL)",
    # The latest changes, for the search index. The token tells this history from a restored backup's.
    """CREATE TABLE changes (
        sequence INTEGER PRIMARY KEY, record TEXT, token TEXT NOT NULL DEFAULT (lower(hex(randomblob(8))))
    )""",
    "INSERT INTO changes (record) VALUES (NULL)",
    *(
        f"""CREATE TRIGGER records_after_{verb} AFTER {verb} ON records BEGIN
            INSERT INTO changes (record) VALUES (CASE WHEN {row}.entry IS NULL THEN {row}.id END);
            DELETE FROM changes WHERE sequence < (SELECT max(sequence) FROM changes) - 2000;
        END"""
        for verb, row in (("insert", "new"), ("update", "new"), ("delete", "old"))
    ),
)

MIGRATIONS = (_FIRST,)
