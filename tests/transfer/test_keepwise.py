"""Keepwise's schema is not published, so these databases are guesses at it, in two styles."""

import sqlite3
from contextlib import closing

import pytest

from earmark import clock
from earmark.errors import Refused
from support import world
from support.secrets import github_token

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE schema_migrations (version); INSERT INTO schema_migrations VALUES (1);
CREATE TABLE workspaces (id, root_path); INSERT INTO workspaces VALUES ('w1', '/old/orchard');
CREATE TABLE facts (id, workspace_id, key, value, confidence, created_at, deleted_at);
INSERT INTO facts VALUES
    (1, 'w1', 'press', 'The press holds 40 litres.', 0.9, '2026-03-02 09:00:00', NULL),
    (2, 'w1', 'shed', 'Wasps like the shed.', NULL, '2026-03-02 09:00:00', '2026-03-03');
CREATE VIRTUAL TABLE facts_fts USING fts5(value); INSERT INTO facts_fts VALUES ('Only in the index.');
CREATE TABLE lessons (id, workspace_id, text, category);
INSERT INTO lessons VALUES (1, 'w1', 'Net the cherries.', 'Pests');
CREATE TABLE plans (id, workspace_id, title, goal, status);
INSERT INTO plans VALUES (1, 'w1', 'Replant the slope', 'Before spring', 'active');
CREATE TABLE plan_tasks (id, plan_id, sort_order, text, status, reason);
INSERT INTO plan_tasks VALUES
    (1, 1, 1, 'Dig the holes', 'blocked', 'frozen ground'), (2, 1, 0, 'Order rootstock', 'completed', NULL),
    (3, 9, 0, 'An orphan', 'pending', NULL);
CREATE TABLE decisions (id, summary, rationale, implementation_details, created_at);
INSERT INTO decisions VALUES
    (1, 'Graft onto quince', 'Small trees.', '## Use a whip graft', 1772442000000),
    (2, 'Keep bees', NULL, NULL, 1772528400);
CREATE TABLE progress_entries (id, status, description, evidence);
INSERT INTO progress_entries VALUES (1, 'Verified', 'Drainage is laid.', 'no puddles');
CREATE TABLE sessions (id, pi_session_id, handoff);
INSERT INTO sessions VALUES (1, 's1', '{"goal":"Plan the slope","next_steps":["dig","plant"]}'), (2, 's2', NULL);
CREATE TABLE graph_items (id, item_type, item_id);
INSERT INTO graph_items VALUES (1, 'decision', 1), (2, 'fact', 1), (3, 'fact', 2);
CREATE TABLE graph_links (id, from_id, to_id, relation, note);
INSERT INTO graph_links VALUES (1, 1, 2, 'depends on', 'sized together'), (2, 1, 3, 'relates_to', NULL);
CREATE TABLE memory_events (id, action); INSERT INTO memory_events VALUES (1, 'created');
"""


@pytest.fixture
def keepwise(tmp_path):
    """Stays open, as when Keepwise is running: its rows are only in the write-ahead log."""
    path = tmp_path / "memory.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        yield path, connection


def test_records_decisions_and_links_arrive_and_the_rest_is_named(laptop, keepwise):
    path, connection = keepwise
    token = github_token()
    connection.execute("INSERT INTO lessons VALUES (2, 'w1', ?, NULL)", (f"Push with {token}",))
    laptop.add("todo", "Mend the fence")
    before = path.read_bytes()

    report = laptop.merge(path)

    assert laptop.texts() == [
        "Dig the holes",
        "Drainage is laid.\nEvidence: no puddles",
        "Goal: Plan the slope\nNext steps: dig; plant",
        "Graft onto quince\n\nSmall trees.\n\n## Use a whip graft",
        "Keep bees",
        "Mend the fence",
        "Net the cherries.",
        "Order rootstock",
        "Replant the slope\nBefore spring",
        "The press holds 40 litres.",
    ]
    press = laptop.item("press")
    assert (press.key, clock.to_iso(press.time)) == ("press", "2026-03-02T09:00:00.000Z")
    assert "### 2026-03-03 — Keep bees\n\n### 2026-03-02 — Graft onto quince" in laptop.notes.read_text()
    with laptop.memory() as memory:
        assert [task.status for task in memory.plans.active().tasks] == ["done", "blocked"]
        assert [node.item.kind for _, node in memory.links.tree(press).root.walk()] == ["fact", "decision"]
    assert report.left_out == [
        "1 row of facts: deleted in Keepwise.",
        "The columns confidence of facts: not understood.",
        "1 row of lessons: seems to hold a secret (GitHub token).",
        "1 row of plan_tasks: of a plan that was left out.",
        "1 row of sessions: no text.",
        "1 row of graph_links: an end was left out or cannot be told.",
        "The table memory_events (1 row): earmark has no place for it.",
    ]
    assert path.read_bytes() == before and world.files_holding(token, laptop.home) == []


def test_a_second_import_brings_back_nothing_that_was_removed_since(laptop, keepwise):
    path, _ = keepwise
    laptop.merge(path)
    assert not laptop.merge(path).here.any
    for action, words in (("forget", "bees"), ("purge", "Graft"), ("forget", "cherries"), ("purge", "press")):
        laptop.change(action, words)
    assert not laptop.merge(path).here.any


def test_of_several_workspaces_only_this_one_or_the_named_one_is_read(laptop, keepwise):
    path, connection = keepwise
    connection.execute("INSERT INTO workspaces VALUES ('w2', '/old/cellar')")
    connection.execute("INSERT INTO lessons VALUES (2, 'w2', 'Rack in March.', NULL)")
    with pytest.raises(Refused, match="--project: /old/cellar, /old/orchard"):
        laptop.merge(path)
    laptop.merge(path, project="/old/cellar")
    assert laptop.texts("lesson", "fact") == ["Rack in March."]


def test_other_spellings_are_understood_and_without_notes_decisions_become_records(laptop, tmp_path):
    path = tmp_path / "kw/memory.sqlite"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE "memoryFacts" (id, content, isDeleted); INSERT INTO "memoryFacts" VALUES ('f', 'Loam.', 0);
            CREATE TABLE decision (id, title, why); INSERT INTO decision VALUES ('d', 'Keep bees', 'pollen');
            CREATE TABLE edges (sourceId, targetId, type); INSERT INTO edges VALUES ('d', 'f', 'supports');
        """)
    laptop.set("notes.enabled", False)

    shown = laptop.run("import", path, "--dry-run").stdout
    assert "Read memoryFacts: 1 fact (content as text)" in shown and "Would import: 3 records added" in shown
    laptop.merge(path)
    assert laptop.texts() == ["Keep bees\nWhy: pollen", "Loam."] and list(path.parent.iterdir()) == [path]


def test_other_databases_are_refused(laptop, desktop, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    with pytest.raises(Refused, match=r"does not look like Keepwise's.*recipes"):
        laptop.merge(tmp_path / "other.sqlite")
    desktop.add("fact", "Loam.")
    with pytest.raises(Refused, match="earmark's own"):
        laptop.merge(desktop.database)
