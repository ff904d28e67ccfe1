"""What a person typed stays where it is, even right beside what a write replaces."""

import pytest
import yaml

from earmark.arguments import SessionUpdate
from earmark.stores.notes.location import archive_file
from support.notes import TIDY, differences

OLD = "0190aaaa-111"


def append(file, text):
    file.write_text(file.read_text() + text)


@pytest.mark.parametrize("first", ["one", "one\n\ntwo\n\n\nthree", "```\na\n\nb\n```\n\nc"])
def test_a_new_summary_replaces_the_old_one_but_not_what_was_typed_below_it(notes, file, first):
    notes.log.update("s", SessionUpdate(summary=first))
    typed = "Ring the harbour.\n\n<!-- mine -->\n\n```sh\nls\n```\n"
    append(file, typed)
    for summary in ("two\n\nparagraphs", "last"):
        notes.log.update("s", SessionUpdate(summary=summary))
        assert file.read_text().endswith(f"**Summary:**\n{summary}\n\n{typed}")


def test_a_summary_that_a_formatter_set_apart_from_its_label_is_replaced(notes, file):
    file.write_text(TIDY.replace("**Summary:**\n", "**Summary:**\n\n"))
    assert notes.log.update(OLD, SessionUpdate(summary="new")).details["summary"] == "new"


def test_comments_outlive_the_text_around_them(notes, file):
    comments = "<!-- ask first -->\n<!--\n## old\n-->\n"
    file.write_text(
        TIDY.replace("Winter is", f"{comments}Winter is").replace("Booking", f"{comments}Booking")
    )
    notes.log.update(OLD, SessionUpdate(summary="new summary"))
    notes.add_scope("new scope", replace=True)
    text = file.read_text()
    assert f"new summary\n{comments}\n####" in text and f"new scope\n{comments}\n###" in text


@pytest.mark.parametrize("title", ["Appendix", "TODO"])
@pytest.mark.parametrize("style", ["full", "compact"])
def test_a_title_below_the_log_is_no_part_of_the_last_session(memory, notes, tidy, title, style):
    memory.settings.set("maxSessionHistory", 1)
    memory.settings.set("mdStyle", style)
    appendix = f"# {title}\nTide tables.\n"
    append(tidy, appendix)
    for session in ("a", "b"):
        notes.log.mark_start(session)
        notes.log.update(session, SessionUpdate(summary="short", notes=["n"]))
    notes.add("todo", "buy a horn")
    assert tidy.read_text().endswith(appendix) and "Tide" not in archive_file(tidy).read_text()
    assert [item.kind for item in notes.items() if "Tide tables" in item.text] == ["note"]


def test_a_stray_hash_line_elsewhere_ends_nothing(notes, file):
    text = TIDY.replace("- [x] import", "\n# older\n- [x] import").replace("Winter", "# run this\nWinter")
    file.write_text(text)
    assert len(notes.todos()) == 3 and notes.log.sessions()[0].details["files"] == ["ferry/timetable.py"]


def test_comments_in_the_front_matter_stay(memory, notes, file):
    text = TIDY.replace("language: en", "language: en  # for now").replace(
        "00.000Z\nsess", "00.000Z # auto\nsess"
    )
    file.write_text(text.replace("    title:", "    # by the clock\n    title:"))
    memory.configure("language", "de")
    notes.log.mark_start(OLD)
    notes.log.update(OLD, SessionUpdate(title="a # b"))
    notes.log.update(OLD, SessionUpdate(title="c"))
    assert 'title: "c"\n' in file.read_text()
    memory.settings.set("maxSessionHistory", 1)
    notes.log.mark_start("next")
    for kept in ("language: de  # for now\n", "Z # auto\n", "    # by the clock\n"):
        assert kept in file.read_text()


def test_nested_keys_in_a_sessions_record_stay_whole(notes, file):
    nested = "    tags:\n      - storm\n    mine:\n      title: own\n"
    file.write_text(TIDY.replace('import"\n---', f'import"\n{nested}---'))
    notes.log.update(OLD, SessionUpdate("new", "two\n\nparagraphs"))
    [record] = yaml.safe_load(file.read_text().split("---\n")[1])["sessions"]
    assert nested in file.read_text() and record["title"] == "new"


def test_a_remark_in_a_sessions_heading_outlives_its_markers(notes, file):
    file.write_text(TIDY.replace("2026-05-02 09:30\n", "09:30 (stormy)\n"))
    notes.log.mark_start(OLD)
    assert "08:00 → — (stormy)\n" in file.read_text()
    notes.log.mark_end(OLD)
    assert file.read_text().count(" (stormy)\n") == 1 and "→ —" not in file.read_text()


def test_a_changed_line_keeps_its_own_line_end(notes, file):
    text = TIDY.replace("00.000Z\nsess", "00.000Z\r\nsess").replace("bicycles\n", "bicycles\r\n")
    file.write_bytes(text.encode())
    notes.edit(notes.todos()[0].id, "price cars")
    assert differences(text, file.read_bytes()) == (["- [ ] price bicycles\r"], ["- [ ] price cars\r"])
