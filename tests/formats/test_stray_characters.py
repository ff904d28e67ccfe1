"""A stray byte or escape sequence spoils one character, and a record's HTML stays text."""

import pytest

from earmark.text.clean import one_line
from support.machines import Machine
from support.world import earmark


@pytest.fixture
def machine(home, project):
    return Machine(home, project.name)


@pytest.fixture
def latin1_notes(machine):
    machine.add("todo", "Visit the cafe")
    machine.add("todo", "Buy twine")
    machine.notes.write_bytes(machine.notes.read_bytes().replace(b"cafe", b"caf\xe9"))
    return machine


def test_one_latin1_byte_hides_no_note_and_is_written_back_as_it_was(latin1_notes):
    latin1_notes.add("todo", "Oil the gate")

    assert latin1_notes.texts() == ["Buy twine", "Oil the gate", "Visit the caf\ufffd"]
    assert b"Visit the caf\xe9" in latin1_notes.notes.read_bytes()


def test_the_note_with_the_byte_can_be_edited_forgotten_and_restored(latin1_notes):
    latin1_notes.change("forget", "Visit")
    latin1_notes.restore("Visit")
    latin1_notes.change("edit", "Visit", "Visit the café")

    assert latin1_notes.texts() == ["Buy twine", "Visit the café"]


def test_notes_with_the_byte_reach_another_machine(latin1_notes, tmp_path):
    other = Machine(tmp_path / "other", "app")
    other.merge(latin1_notes.export())
    other.add("todo", "Oil the gate")
    latin1_notes.merge(other.export())

    assert latin1_notes.texts() == other.texts() == ["Buy twine", "Oil the gate", "Visit the caf\ufffd"]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("a \x1b[31mred\x1b[0m word", "a red word"),
        ("a \x1b]0;title\x07word", "a word"),
        ("cut \x1b] here, and the rest stays", "cut ] here, and the rest stays"),
        ("cut \x1b[ über", "cut [ über"),
    ],
)
def test_only_a_whole_escape_sequence_is_dropped(text, cleaned):
    assert one_line(text) == cleaned


def test_html_stays_text_in_a_markdown_export_and_code_stays_as_written(machine):
    machine.add("fact", "Never paste <script>alert(1)</script>, but `List<int>` is fine")
    machine.add("gotcha", "An <img src=x> title")
    machine.add("lesson", "Compare so:\n```\nif a < b:\n```")

    exported = earmark("export", "--format", "markdown").stdout

    assert "<script" not in exported and "<img" not in exported
    assert "&lt;script>" in exported and "`List<int>`" in exported and "if a < b:" in exported
