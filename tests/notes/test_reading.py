"""Reading pi.md as punched-memory wrote it, and as people have edited it."""

import os
import time

import pytest

from earmark import clock
from earmark.errors import StoreError
from earmark.memory import Memory
from earmark.present.notes_status import read_status
from earmark.search.query import Query
from support.notes import HEAD, TIDY


def of_kind(notes, kind):
    return [item for item in notes.items() if item.kind == kind]


def summary(notes):
    return [(item.id, item.kind, item.text, item.time, item.status) for item in notes.items()]


def test_every_part_of_a_tidy_file(notes, tidy):
    seats, local = of_kind(notes, "decision")
    assert seats.text == (
        "Sell seats, not tickets\n\ncapacity is what runs out\n\nTrade-offs: groups need several seats\n\n"
        "Alternatives considered:\n- open tickets\n- a waiting list"
    )
    assert clock.to_iso(seats.time) == "2026-05-03T00:00:00.000Z"
    assert local.text == "Times are local"
    [gotcha] = of_kind(notes, "gotcha")
    assert (gotcha.details["title"], gotcha.details["body"]) == (
        "Low tide",
        "the late crossing moves (see tides.py)",
    )
    assert [todo.status for todo in notes.todos()] == ["open", "open", "done"]
    parts = [note.details["section"] for note in of_kind(notes, "note")]
    assert parts == ["scope", "goals", "non_goals", "tech", "components"]
    assert of_kind(notes, "note")[0].details["body"] == "Booking for an island ferry."
    [session] = of_kind(notes, "session")
    assert dict(session.details) == {
        "file": str(tidy),
        "section": "sessions",
        "id": "0190aaaa-111",
        "session": "0190aaaa-111",
        "started": "2026-05-02T08:00:10.000Z",
        "ended": "2026-05-02T09:30:20.000Z",
        "title": 'The "timetable" import',
        "summary": "The importer works.\nWinter is missing.",
        "decisions": ["keep the harbour codes"],
        "files": ["ferry/timetable.py"],
        "questions": ["Are dogs passengers?"],
        "notes": [],
        "archived": False,
    }


def test_other_cases_bullets_and_dates_are_understood(notes, by_hand):
    [decision] = of_kind(notes, "decision")
    assert (decision.details["date"], decision.details["title"]) == ("2026-05-03", "Sell seats, not tickets")
    assert (
        decision.details["why"]
        == "capacity is what runs out\n\nAnd a second thought.\n\n#### Later\nStill true."
    )
    assert [(gotcha.text, gotcha.details["date"]) for gotcha in of_kind(notes, "gotcha")] == [
        ("Low tide\n\nthe late crossing moves\nand so does the early one", "2026-05-02"),
        ("bare words", None),
    ]
    assert [todo.text for todo in notes.todos()] == [
        *("price bicycles", "weigh a tandem", "print boarding passes", "a second ferry"),
        *("ask the council", "import the timetable"),
    ]
    assert of_kind(notes, "session")[0].details["summary"] == "The importer works."


@pytest.mark.parametrize(
    "words",
    [
        "Ring the harbour",
        "Phase two",
        "no gotcha",
        "on a phone",
        "Newest on top",
        "stray remark",
        "Slow going",
    ],
)
def test_all_that_a_person_typed_can_be_found(memory, by_hand, words):
    assert words in memory.search.find(Query(f'"{words}"')).items[0].text


def test_a_hand_edit_is_found_at_once(memory, tidy):
    assert not memory.search.find(Query("kayaks")).items
    tidy.write_text(TIDY.replace("bicycles", "kayaks"))
    assert [item.text for item in memory.search.find(Query("kayaks")).items] == ["price kayaks"]


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), id="BOM and CRLF"),
        pytest.param(lambda text: text.replace("\n", "\r").encode(), id="CR"),
        pytest.param(lambda text: text.encode("utf-16"), id="UTF-16"),
        pytest.param(lambda text: f"\n\n{text.rstrip()}".encode(), id="blank lines first, no last newline"),
        pytest.param(lambda text: text.replace("\n", "  \n").encode(), id="trailing spaces"),
        pytest.param(lambda text: text.replace("# ", "#\xa0").encode(), id="no-break space after the hashes"),
        pytest.param(
            lambda text: text.replace("\n#", "\n\n\n#").replace("\n- ", "\n* ").encode(), id="spaced"
        ),
        pytest.param(
            lambda text: text.replace(
                "created: 2026-05-02T08:00:00.000Z", "Created: '2026-05-02 08:00:00Z' # x"
            ).encode(),
            id="YAML",
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(notes, tidy, saved):
    def loosely(items):
        return [(*item[:2], item[2].replace("* ", "- ").split(), *item[3:]) for item in items]

    clean = summary(notes)
    tidy.write_bytes(saved(TIDY))
    assert loosely(summary(notes)) == loosely(clean)


@pytest.mark.parametrize(
    "heading",
    [
        *(
            "2026-05-23 — T",
            "2026/5/23 - T",
            "23.05.2026: T",
            "23/05/2026 – T",
            "5/23/26 T",
            "[2026-05-23] T",
        ),
        *(
            "May 23rd, 2026 — T",
            "23 de mayo de 2026 — T",
            "23. Mai 2026 — T",
            "23-May-2026 — T",
            "T (2026-05-23)",
        ),
        *("2026年5月23日 — T", "2026-05-23 14:05 — T", "20260523 — T"),
    ],
)
def test_date_spellings(notes, file, heading):
    file.write_text(f"{HEAD}## Decisions Log\n### {heading}\n")
    [decision] = notes.items()
    assert (decision.details["date"], decision.text) == ("2026-05-23", "T")


def test_an_ambiguous_date_is_named_and_not_guessed(notes, file):
    file.write_text(f"{HEAD}## Decisions Log\n### 01/02/2026 — T\n### 10 reasons 2026\n")
    assert [(item.text, item.time) for item in notes.items()] == [("T", None), ("10 reasons 2026", None)]
    [warning] = read_status(notes).warnings
    assert "line 20" in warning and "2026-01-02 / 2026-02-01" in warning


def test_heading_times_are_local_when_the_front_matter_has_no_record(notes, file, monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    file.write_text(
        f"{HEAD}## Working Session Log\n### 🪡 Session late — 2026-05-02 23:30 → 00:10\nA night.\n"
    )
    details = notes.items()[0].details
    assert (details["started"], details["ended"]) == ("2026-05-02T14:30:00.000Z", "2026-05-02T15:10:00.000Z")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a: b", "a: b"),
        ("[draft] ferry", "[draft] ferry"),
        ("@ferry", "@ferry"),
        ('"C:\\users"', "C:\\users"),
        ("no", "no"),
        ("'it''s'  # a comment", "it's"),
        (">\n  two\n  lines", "two lines"),
        ("[&a [x], *a]", "[&a [x], *a]"),
    ],
)
def test_front_matter_is_yaml_where_it_can_be(notes, file, written, meant):
    file.write_text(TIDY.replace("project: ferry", f"project: {written}"))
    assert read_status(notes).project == meant


def test_a_fence_that_is_never_closed_hides_nothing(notes, file):
    file.write_text(TIDY.replace("Booking for", "```sh\n<!-- open\nBooking for"))
    assert len(notes.todos()) == 3


def test_a_fence_that_punched_memory_cut_off_does_not_run_on_to_the_next(notes, file):
    file.write_text(
        TIDY.replace("runs out\n", "runs out\n```py\nx = 1\n").replace("Winter is", "```sh\nls\n```\n")
    )
    assert [item.kind for item in notes.items()][5:] == ["decision"] * 2 + ["gotcha"] + ["todo"] * 3 + [
        "session"
    ]


def test_ids_survive_a_rename_and_differ_between_folders(notes, tidy, home):
    ids = [item.id for item in notes.items()]
    assert len(set(ids)) == len(ids)
    (tidy.parent / ".git").mkdir()
    (tidy.parent / "sub").mkdir()
    (tidy.parent / "sub/pi.md").write_text(TIDY)
    moved = tidy.parent.rename(home / "renamed")
    with Memory(moved) as at_root, Memory(moved / "sub") as below:
        assert [item.id for item in at_root.notes.items()] == ids
        assert set(ids).isdisjoint(item.id for item in below.notes.items())


def _symlink(file):
    (file.parent / "real.md").write_text(TIDY)
    file.symlink_to("real.md")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda file: file.write_text(TIDY.replace("version: 1", "version: 2")), "format version 2"),
        (lambda file: file.write_text("# Raspberry Pi\n\n## TODO\n- [ ] solder\n"), "some other document"),
        (lambda file: file.write_text("---\ntitle: Pi\nversion: 3\n---\n3.14159\n"), "some other document"),
        (lambda file: file.write_text(TIDY + "x" * 8 * 1024 * 1024), "too large"),
        (lambda file: file.write_text(TIDY.replace("\n---\n", "\n")), "between two `---` lines"),
        (_symlink, "symbolic link"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_left_alone(notes, file, make, cause):
    make(file)
    content = file.read_bytes()
    attempts = (
        notes.items,
        lambda: notes.add("todo", "x"),
        lambda: notes.log.mark_start("s"),
        notes.delete_file,
    )
    for attempt in attempts:
        with pytest.raises(StoreError, match=cause) as caught:
            attempt()
        assert str(file) in str(caught.value)
    assert file.read_bytes() == content
    assert notes.language() == "en"


def test_looking_creates_nothing(notes, project):
    assert (notes.items(), notes.todos(), notes.log.sessions()) == ([], [], [])
    notes.log.mark_start("s")
    notes.log.mark_end("s")
    notes.clear_done()
    assert not read_status(notes).exists
    assert os.listdir(project) == []
