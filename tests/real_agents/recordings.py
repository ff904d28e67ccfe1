"""The scenario's transcripts as small fixtures, which `tests/agents/test_recordings.py` reads without any agent.

Paths are replaced, and all long text that is not the scenario's, such as a system prompt, is blanked.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from real_agents import scenario

_FOLDER = Path(__file__).with_name("recorded")
_REPOSITORY = Path(__file__).resolve().parents[2]
_OUR_TEXTS = (
    scenario.PROMPT,
    scenario.ANSWER,
    scenario.COMMAND,
    scenario.ERROR,
    scenario.FILE,
    scenario.OLD,
    scenario.PINNED,
    scenario.RECALLED,
    scenario.SEARCHED,
)
# Of what is not the scenario's, a text keeps only a name or a few words, and a collection only a few of those.
_SHORT_TEXT, _FEW_WORDS, _SHORT_COLLECTION = 100, 4, 600
# An object with one of these is a part of the conversation.
_OWN_FIELDS = {"type", "role", "cwd"}
# A longer text is blanked even if it quotes the scenario.
_LONGEST_TEXT = 900
# OpenCode's. It has others, one of them for credentials.
_TABLES = ("session", "message", "part", "session_v2", "session_message")


def record(key, agent, home):
    files = {}
    for path in sorted(home.glob(agent.transcripts)):
        name = str(path.relative_to(home))
        if path.suffix == ".db":
            files[name] = _rows(path)
        elif scenario.COMMAND in (text := path.read_text()):
            files[name] = [json.loads(line) for line in text.splitlines()]
    lines = []
    for name, records in files.items():
        for original in records:
            text = json.dumps(original).replace(str(home), "/HOME").replace(str(_REPOSITORY), "/EARMARK")
            line = _compact([name, _fields_blanked(json.loads(text))])
            # Agents name folders after the project's path.
            lines.append(line.replace(str(home).strip("/").replace("/", "-"), "HOME") + "\n")
    _FOLDER.mkdir(exist_ok=True)
    (_FOLDER / f"{key}.jsonl").write_text("".join(lines))


def restore(key, home):
    """Puts the transcripts where the agent had them, as conversations in `home/app`."""
    for line in (_FOLDER / f"{key}.jsonl").read_text().replace("/HOME", str(home)).splitlines():
        name, fields = json.loads(line)
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".db":
            _insert(path, fields.pop("table"), fields)
        else:
            with path.open("a") as file:
                print(_compact(fields), file=file)
    # Gemini CLI keeps a chat's folder beside it.
    for chats in home.glob(".gemini/tmp/*/chats"):
        chats.with_name(".project_root").write_text(str(home / "app"))


def _compact(value):
    return json.dumps(value, separators=(",", ":"))


def _fields_blanked(fields):
    return {name: _blanked(value) for name, value in fields.items()}


def _blanked(value):
    text = json.dumps(value)
    is_ours = any(ours in text for ours in _OUR_TEXTS)
    if isinstance(value, str):
        is_short = len(value) <= _SHORT_TEXT and len(value.split()) <= _FEW_WORDS
        return value if is_short or (is_ours and len(value) <= _LONGEST_TEXT) else ""
    if isinstance(value, dict):
        is_kept = is_ours or len(text) <= _SHORT_COLLECTION or _OWN_FIELDS & value.keys()
        return _fields_blanked(value) if is_kept else {}
    if isinstance(value, list):
        return [_blanked(member) for member in value] if is_ours or len(text) <= _SHORT_COLLECTION else []
    return value


def _rows(path):
    rows = []
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        present = [row["name"] for row in database.execute("SELECT name FROM sqlite_master")]
        for table in filter(present.__contains__, _TABLES):
            for row in map(dict, database.execute(f"SELECT * FROM {table}")):
                if "data" in row:
                    row["data"] = json.loads(row["data"])
                rows.append({"table": table, **row})
    return rows


def _insert(path, table, row):
    if "data" in row:
        row["data"] = _compact(row["data"])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
        database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", list(row.values()))
