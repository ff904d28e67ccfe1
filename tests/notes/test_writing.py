"""Adding, ticking, editing and removing: only the lines concerned change."""

import stat

import pytest
import yaml

from earmark.arguments import SessionUpdate
from earmark.errors import Conflict, NotFound, Refused, StoreError
from earmark.memory import Memory
from support.notes import BY_HAND, HEAD, TIDY, differences, read_as_original, stable
from support.secrets import github_token
from support.world import files_holding


def named(notes, words):
    return next(item for item in notes.items() if item.text.startswith(words))


def test_a_new_file_has_the_originals_layout_whatever_the_order_of_writes(notes, file):
    notes.set_done(notes.add("todo", "import the timetable").id)
    notes.extend_list("components", ["timetable"])
    notes.add_gotcha("Low tide", "the late crossing moves (see tides.py)", date="2026-05-02")
    notes.extend_list("non_goals", ["freight"])
    notes.add_decision("Times are local", date="2026-05-02T23:00:00Z")
    notes.add("todo", "price bicycles")
    notes.extend_list("goals", ["book in a minute"])
    notes.add_decision(
        "Sell seats, not tickets",
        "capacity is what runs out",
        "groups need several seats",
        ["open tickets", "a waiting list"],
        "2026-05-03",
    )
    notes.add_scope("Booking for an island ferry.")
    notes.extend_list("tech", ["Python"])
    notes.add("todo", "print boarding passes")
    written = file.read_text()
    assert written[written.index("## 📋") :] == TIDY[TIDY.index("## 📋") : TIDY.index("### 🪡")]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["no", "1.10", "a: b #c", "[x]", "家計簿"])
def test_new_front_matter_is_yaml_that_the_original_reads_alike(home, name):
    (home / name).mkdir()
    with Memory(home / name) as memory:
        memory.notes.log.update("0190bbbb-2222", SessionUpdate('say "hi"\\\nnow'))
    text = (home / name / "pi.md").read_text()
    loaded = yaml.safe_load(text.split("---\n")[1])
    assert loaded["project"] == read_as_original(text).values["project"] == name
    assert loaded["sessions"][0]["title"] == 'say "hi"\\ now'


def test_compact_style_leaves_out_blank_lines_and_reads_the_same(memory, notes, file):
    memory.settings.set("mdStyle", "compact")
    decision = notes.add_decision("A", "why", "cost", ["b"])
    notes.add("todo", "t")
    notes.log.update("s", SessionUpdate("title", "summary", ["d"], ["f"]))
    text = file.read_text()
    assert "\n\n" not in text[text.index("## 📋") :]
    assert decision.text == "A\n\nwhy\n\nTrade-offs: cost\n\nAlternatives considered:\n- b"
    assert read_as_original(text).decisions[0].fields["Why"] == ["why"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_writes_go_into_the_sections_that_a_person_typed(notes, file, newline):
    before = ("\ufeff" + BY_HAND.replace("\n", newline)).encode()
    file.write_bytes(before)
    file.chmod(0o640)
    notes.extend_list("goals", ["book in a minute", "pay later"])
    notes.add_decision("No cash", date="2026-05-04")
    notes.add_gotcha("Fog", date="2026-05-04")
    notes.add("todo", "buy a horn")
    gone, came = differences(before, file.read_bytes())
    expected = ["- pay later", "### 2026-05-04 — No cash", "- **Fog**: — (`2026-05-04`)", "- [ ] buy a horn"]
    assert (gone, came) == ([], [line + newline[:-1] for line in expected])
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
    assert named(notes, "Fog").text == "Fog"


def test_mixed_line_ends_and_utf16_are_kept(notes, file):
    text = "\ufeff" + TIDY.replace("freight\n", "freight\r\n")
    file.write_bytes(text.encode("utf-16-be"))
    notes.add("todo", "é")
    assert differences(text, file.read_bytes().decode("utf-16-be")) == ([], ["- [ ] é"])


def test_scope_goes_above_and_lists_can_be_replaced(notes, by_hand):
    notes.add_scope("First line.")
    assert named(notes, "Project Scope").details["body"].startswith("First line.\nBooking for")
    notes.add_scope("Only this.", replace=True)
    assert named(notes, "Project Scope").details["body"] == "Only this."
    notes.extend_list("goals", ["a", "b"])
    goals = notes.extend_list("goals", ["book in a minute", "c"], replace=True)
    assert goals.text == "Goals\n\n* book in a minute\n  * on a phone\n- c"


def test_todo_ids_do_not_shift(notes, tidy):
    first, second = notes.add("todo", "scrub the deck"), notes.add("todo", "scrub the deck")
    ids = {todo.id: todo.text for todo in notes.todos()}
    assert len(ids) == 5
    notes.set_done(second.id)
    notes.set_done(first.id)
    notes.set_done(second.id, False)
    notes.tick_first("BICYCLES")
    assert {todo.id: todo.text for todo in notes.todos()} == ids
    notes.clear_done()
    assert [todo.id for todo in notes.todos()] == [named(notes, "print").id, second.id]


def test_a_twin_decision_leaves_the_older_ones_id_alone(notes, tidy):
    old = named(notes, "Times are local")
    new = notes.add_decision("Times are local", "again")
    assert (notes.item(old.id).text, notes.item(new.id).text) == (
        "Times are local",
        "Times are local\n\nagain",
    )


def test_ticking_moves_a_todo_with_what_is_nested_in_it(notes, by_hand):
    notes.tick_first("price")
    moved = (
        "- [X] import the timetable\n* [x] price bicycles\n  - [x] ask the council\n  - [ ] weigh a tandem\n"
    )
    assert moved in by_hand.read_text()
    assert [todo.text for todo in notes.clear_done()] == ["import the timetable", "ask the council"]
    assert "* [x] price bicycles\n  - [ ] weigh a tandem\n" in by_hand.read_text()


def test_nested_and_otherwise_filed_todos_are_ticked_in_place(notes, by_hand):
    notes.tick_first("tandem")
    notes.tick_first("second ferry")
    assert differences(BY_HAND, by_hand.read_text())[1] == ["  - [x] weigh a tandem", "- [x] a second ferry"]


def test_done_prefers_the_todo_that_is_just_those_words(notes):
    notes.add("todo", "test the importer")
    notes.add("todo", "test")
    assert notes.tick_first("Test").text == "test"
    notes.add("todo", "open the cafe\u0301")
    assert notes.tick_first("the  CAFÉ").status == "done"
    with pytest.raises(NotFound, match="No open TODO"):
        notes.tick_first("paint")


def test_todos_can_be_reordered(notes, by_hand):
    notes.move(named(notes, "price").id, 5)
    notes.move(named(notes, "weigh").id, -1)
    order = [item.text.split()[0] for item in notes.items() if item.kind == "todo"]
    assert order == ["print", "price", "weigh", "ask", "a", "import"]


@pytest.mark.parametrize(
    ("start", "old", "new", "line"),
    [
        ("Sell seats", "second thought", "third thought", "And a third thought."),
        ("Sell seats", "not tickets", "never tickets", "### 2026-05-03 — Sell seats, never tickets"),
        ("Low tide", "early one", "noon one", "  and so does the noon one"),
        ("bare words", "words", "feet", "+ bare feet"),
        ("price bicycles", "bicycles", "cars", "* [ ] price cars"),
        ("Project Scope", "an island", "a river", "Booking for a river ferry. Pages begin:"),
        ("Goals", "a phone", "a watch", "  * on a watch"),
        ("Read me", "Read me", "Skip me", "## Skip me"),
        ("Glossary", "moors", "rests", "**Slip**: where she rests."),
    ],
)
def test_an_edit_changes_one_line(notes, by_hand, start, old, new, line):
    item = named(notes, start)
    edited = notes.edit(item.id, item.text.replace(old, new), expected=item.text)
    assert edited.text == notes.item(edited.id).text == item.text.replace(old, new)
    gone, came = differences(BY_HAND, by_hand.read_text())
    assert (len(gone), came) == (1, [line])


def test_renaming_a_decision_leaves_its_parts_in_their_order(notes, file):
    text = f"{HEAD}## Decisions Log\n### 2026-05-02 — A\n**Trade-offs:** t\n**Why:** w\n"
    file.write_text(text)
    [decision] = notes.items()
    notes.edit(decision.id, decision.text.replace("A", "B"))
    assert stable(file.read_text()) == stable(text.replace("— A", "— B"))


def test_an_edit_of_a_continued_todo_cannot_forge_another(notes, file):
    file.write_text(f"{HEAD}## Tasks & TODO Checklist\n- [ ] paint\n  the hull\n")
    notes.edit(notes.todos()[0].id, "paint\nthe hull\n- [x] pay")
    assert [todo.text for todo in notes.todos()] == ["paint\nthe hull\n- [x] pay"]


def test_editing_a_session_keeps_its_blocks_and_renames_its_record(notes, tidy):
    session = named(notes, "The ")
    edited = notes.edit(session.id, session.text.replace('The "timetable"', "First").replace("dogs", "cats"))
    assert (edited.id, edited.details["questions"]) == (session.id, ["Are cats passengers?"])
    came = ['    title: "First import"', "**Title:** First import", "- Are cats passengers?"]
    assert differences(TIDY, tidy.read_text())[1] == came


def test_an_edit_never_overwrites_a_change_made_meanwhile(notes, tidy):
    item = named(notes, "Sell seats")
    tidy.write_text(TIDY.replace("runs out", "is scarce"))
    with pytest.raises(Conflict):
        notes.edit(item.id, "Sell seats, not tickets\n\nmine", expected=item.text)
    assert "is scarce" in tidy.read_text()


@pytest.mark.parametrize("text", [TIDY, BY_HAND + "\n"], ids=["tidy", "by hand"])
def test_each_entry_can_be_removed_and_put_back(notes, file, text):
    file.write_text(text)
    for item in notes.items():
        snippet = notes.remove(item.id)
        assert item.id not in [other.id for other in notes.items()]
        # The database has seen it arrive, and so knows who added it and when.
        assert notes.restore(snippet)._replace(author=None, time=item.time) == item
        assert stable(file.read_text()) == stable(text)


def test_entries_come_back_into_a_file_that_has_lost_their_sections(memory, notes, by_hand):
    items = [item for item in notes.items() if item.text not in ("ask the council", "weigh a tandem")]
    for item in items:
        memory.removal.forget(item)
    by_hand.write_text(HEAD.partition("sessions:")[0] + "---\n")
    for trashed in memory.removal.trash():
        memory.removal.restore(trashed)
    assert {(item.id, item.text) for item in items} <= {(item.id, item.text) for item in notes.items()}


def test_a_secret_is_refused_in_any_field_and_stored_nowhere(notes, home, project):
    token = github_token()
    writes = [
        lambda: notes.add_decision("t", alternatives=[token]),
        lambda: notes.add_gotcha("t", f"use {token}"),
        lambda: notes.add("todo", token),
        lambda: notes.add_scope(token),
        lambda: notes.extend_list("tech", ["a", "b", token]),
        lambda: notes.log.update("s", SessionUpdate(files=[token])),
        lambda: notes.add_gotcha("db password", "plum-42"),
    ]
    for write in writes:
        with pytest.raises(Refused, match="secret") as caught:
            write()
        assert token not in str(caught.value)
    assert not files_holding(token, home) and not list(project.iterdir())


def test_what_is_empty_too_long_or_misdated_is_refused(notes, tidy):
    for write, cause in [
        (lambda: notes.add("todo", " \n"), "empty"),
        (lambda: notes.add("todo", "x" * 200_001), "200,000 characters"),
        (lambda: notes.add_decision("t", date="soon"), "not a date"),
        (lambda: notes.add_decision("t", date="01/02/2026"), "2026-01-02 or 2026-02-01"),
    ]:
        with pytest.raises(Refused, match=cause):
            write()
    assert tidy.read_text() == TIDY


def test_a_write_that_would_pass_the_size_limit_is_refused(notes, file):
    file.write_text(TIDY + "x" * (8 * 1024 * 1024 - len(TIDY.encode()) - 5) + "\n")
    with pytest.raises(Refused, match="limit"):
        notes.add("todo", "one too many")
    assert len(notes.todos()) == 3


def test_a_read_only_file_is_not_replaced(notes, tidy):
    tidy.chmod(0o444)
    with pytest.raises(StoreError, match="read-only"):
        notes.add("todo", "x")
    assert tidy.read_text() == TIDY
