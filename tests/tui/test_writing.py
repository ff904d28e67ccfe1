"""The editor reads a text as the slash commands do."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.text.grammar import answer_as_entry, read_statement, write_statement
from support.notes import read_as_original
from support.sessions import conversation

ANALYSIS = (
    "## Analysis\n\nTwo writers overlap.\n\n---\n\n### Options\n**WAL** is best:\n\n```sh\n# a\n\nb\n```"
)


def write(ui, text, *, tabs=0):
    ui.press("alt+a", *["tab"] * tabs).paste(text)
    return ui.press("ctrl+s")


def test_a_key_and_files_are_written_with_the_fact(opened, memory, project):
    (project / "app.ini").write_text("port=8080")
    ui = opened().press("alt+a")
    assert "key := " in ui.screen
    ui.paste("port := We listen on 8080\nfiles: app.ini")
    assert "key: port · files: app.ini" in ui.settle().screen
    ui.press("ctrl+s")
    fact = memory.lookup.item("port")
    assert (fact.text, list(fact.details["files"])) == ("We listen on 8080", ["app.ini"])


def test_editing_sets_key_files_and_kind(opened, memory, project):
    (project / "app.ini").write_text("port=8080")
    fact = memory.records.remember("We listen on 8080", key="port", files=["app.ini"]).item
    ui = opened().press("alt+e")
    assert ui.picker.screen.field.text == "port := We listen on 8080\nfiles: app.ini"
    ui.press("tab", "ctrl+home", "ctrl+k").type("http := Listen on 80")
    ui.press("ctrl+end", "ctrl+u", "ctrl+s")
    now = memory.lookup.item(fact.id)
    assert (now.kind, now.key, now.text) == ("lesson", "http", "Listen on 80")
    assert "files" not in now.details


def test_a_key_that_is_taken_changes_nothing(opened, memory):
    memory.records.remember("Use pnpm", key="tool")
    fact = memory.records.remember("Deploy on Fridays").item
    ui = opened(query="deploy").press("alt+e").type(" only").press("ctrl+a").type("tool := ")
    ui.press("ctrl+s")
    assert memory.lookup.item(fact.id).text == "Deploy on Fridays"
    assert "belongs to" in ui.screen


def test_a_fact_becomes_a_decision_with_its_pin_and_links(opened, memory):
    other = memory.records.remember("Two writers overlap").item
    memory.links.link(memory.records.remember("Use SQLite", pin=True).item, other)
    opened(query="sqlite").press("alt+e", "tab", "tab", "ctrl+s")
    [decision] = memory.notes.items()
    assert (decision.kind, decision.text, decision.pinned) == ("decision", "Use SQLite", True)
    assert [node.item.id for node in memory.links.tree(decision).root.children] == [other.id]
    assert [fact.id for fact in memory.records.listed("fact")] == [other.id]


def test_each_line_is_a_task_or_a_todo(opened, memory):
    ui = write(opened(view="tasks"), "- Sweep\n- Dust")
    write(ui, "Ship it\n1. Tag\n\n- [ ] Build", tabs=1)
    write(ui, "Test\nAnnounce")
    ui.press("home", "alt+e").type("\n- Rest").press("ctrl+s")
    assert [todo.text for todo in memory.notes.todos()] == ["Sweep", "Dust"]
    assert memory.plans.active().item.text == "Ship it"
    assert [task.text for task in memory.plans.active().tasks] == ["Tag", "Build", "Test", "Announce", "Rest"]


def test_code_in_an_answer_is_not_taken_for_a_key(opened, memory, project):
    conversation(project, "err := run()\nfiles: 3")
    opened().press("ctrl+r", "ctrl+s")
    assert [(fact.key, fact.text) for fact in memory.records.listed("fact")] == [
        (None, "err := run()\nfiles: 3")
    ]


@given(
    st.lists(st.sampled_from(["a", " ", "\n", " := ", ":= ", "files:", '"', ","]), max_size=8).map("".join),
    st.sampled_from([None, "port", "two words"]),
    st.sampled_from([[], ["a b"], ["a", "b c"]]),
)
def test_a_statement_reads_back_as_it_was_written(start, key, files):
    text = f"{start}z".strip()
    read = read_statement(write_statement(text, key, files))
    assert (read.text, read.key or None, read.files or []) == (text, key, files)


@pytest.mark.parametrize("tabs", [2, 3, 4])
def test_an_answer_becomes_an_entry_that_needs_no_escapes(opened, project, tabs):
    conversation(project, "Well?", ANALYSIS)
    opened().press("ctrl+r", *["tab"] * tabs, "ctrl+s")
    written = (project / "pi.md").read_text()
    assert "Analysis" in written
    assert "&#" not in written
    assert "\\" not in written


def test_the_decision_keeps_its_paragraphs_and_code_for_both_readers(opened, memory, project):
    conversation(project, "Well?", ANALYSIS)
    opened().press("ctrl+r", "tab", "tab", "ctrl+s")
    body = "Two writers overlap.\n\nOptions:\nWAL is best:\n\n```sh\n# a\n\nb\n```"
    assert [item.text for item in memory.notes.items()] == [f"Analysis\n\n{body}"]
    [decision] = read_as_original((project / "pi.md").read_text()).decisions
    assert len(decision.fields["Why"]) == body.count("\n") + 1


def test_what_the_release_escaped_reads_the_same(memory, project):
    memory.records.create("decision", "TITLE\nBODY")
    notes = project / "pi.md"
    notes.write_text(notes.read_text().replace("TITLE", "&#35;# A").replace("BODY", "b\n\\\n\\## c"))
    assert [item.text for item in memory.notes.items()] == ["## A\n\nb\n\n## c"]


@pytest.mark.parametrize(
    ("answer", "title"),
    [
        ("**Use WAL.** " + "It lets readers go on. " * 9, "Use WAL. It lets readers go on."),
        ("```sh\nmake test\n```", "make test"),
        ("- **Cause:**\n  a race", "Cause"),
    ],
)
def test_a_title_is_short_and_plain(answer, title):
    entry = answer_as_entry(answer)
    assert entry.partition("\n")[0] == title
    assert answer_as_entry(entry) == entry
