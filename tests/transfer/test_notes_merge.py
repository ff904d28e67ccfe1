import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.stores.notes.document import Document
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.merge import digests, merge_pieces, read_pieces

BASE = """---
punched-version: 1
project: orchard
sessions:
  - id: aaa
    started: 2026-03-02T09:00:00.000Z
---

# 🪡 pi.md — Project Memory

## 📋 Project Scope
Forty pear trees.

### Goals
- cider by autumn

## 🧠 Decisions Log
### 2026-03-01 — Graft onto quince
**Why:** small trees

## ✅ Tasks & TODO Checklist
### Pending
- [ ] sharpen shears
- [ ] mend fence

## Suppliers
```sh
## not a heading

order --all
```

## 📝 Working Session Log
### 🪡 Session aaa — 2026-03-02 09:00 → —
**Title:** Planning
"""


def changed(*replacements, text=BASE):
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return text


def merged(ours, theirs, base=BASE):
    document = Document(ours)
    result = merge_pieces(
        read_pieces(document), read_pieces(Document(theirs)), digests(read_pieces(Document(base)))
    )
    result.write_to(document)
    return document.text, result.conflicts


def session(name, hour):
    return [
        ("000Z\n---", f"000Z\n  - id: {name}\n    started: 2026-03-02T{hour}:00:00.000Z\n---"),
        ("Planning\n", f"Planning\n\n### 🪡 Session {name} — 2026-03-02 {hour}:00 → —\n"),
    ]


EDITS = [
    [("Forty pear trees.", "Near the river.\nForty pear trees.")],
    [("- cider by autumn", "- cider by autumn\n- no spraying")],
    [("Log\n### 2026-03-01", "Log\n### 2026-03-05 — Keep bees\n**Why:** pollen\n\n### 2026-03-01")],
    [("small trees", "small, early trees")],
    [("- [ ] mend fence\n\n", "\n### Done\n- [x] mend fence\n\n")],
    [("- [ ] sharpen shears\n", "- [ ] buy twine\n")],
    [("order --all", "order --few")],
    [("## 📝", "## ✍️ Manual notes\n<!-- mine -->\nThe gate sticks.\n\n## 📝")],
    session("bbb", 10),
]


@given(
    st.lists(st.sampled_from(["ours", "theirs", "both", "neither"]), min_size=len(EDITS), max_size=len(EDITS))
)
def test_changes_to_different_pieces_combine_as_if_made_in_one_file(makers):
    def made_by(*wanted):
        return changed(
            *(pair for edit, maker in zip(EDITS, makers, strict=True) if maker in wanted for pair in edit)
        )

    ours, theirs = made_by("ours", "both"), made_by("theirs", "both")
    assert merged(ours, theirs) == (made_by("ours", "theirs", "both"), [])


def test_our_line_ends_mark_and_front_matter_stay():
    def as_ours(text):
        return "\ufeff" + text.replace("project: orchard", "project: trees # mine").replace("\n", "\r\n")

    theirs = changed(*EDITS[1], *EDITS[-1], ("Project Memory", "Memoria del Proyecto"))
    assert merged(as_ours(BASE), theirs)[0] == as_ours(changed(*EDITS[1], *EDITS[-1]))


def test_sessions_of_both_sides_fall_into_the_order_of_time():
    text, _ = merged(changed(*session("late", 15)), changed(*session("early", 11)))
    assert [record.values["id"] for record in FrontMatter(Document(text)).sessions()] == [
        "aaa",
        "early",
        "late",
    ]
    assert text.index("Session early") < text.index("Session late")


def test_a_new_order_on_one_side_holds():
    theirs = changed(("- [ ] sharpen shears\n- [ ] mend fence", "- [ ] mend fence\n- [ ] sharpen shears"))
    assert merged(changed(*EDITS[0]), theirs)[0] == changed(*EDITS[0], text=theirs)


def test_a_removed_section_stays_for_what_the_other_side_put_in_it():
    text, _ = merged(changed(("### Goals\n- cider by autumn\n\n", "")), changed(*EDITS[1]))
    assert text == changed(("- cider by autumn", "- no spraying"))


@pytest.mark.parametrize("old", ["small trees", "Forty pear trees.", "mend fence", "order --all", "Planning"])
def test_a_piece_that_both_changed_stays_in_both_versions(old):
    text, [(ours, theirs)] = merged(changed((old, "OURS")), changed((old, "THEIRS")))
    assert "OURS" in ours and "THEIRS" in theirs
    assert (text.count("OURS"), text.count("THEIRS"), text.count(old)) == (1, 1, 0)
    assert merged(text, changed((old, "THEIRS")), base="") == (text, [])


def test_without_a_base_nothing_is_deleted_and_the_later_state_wins():
    later = changed(*EDITS[4], ("Planning\n", "Planning\n**Summary:**\nDone.\n"))
    assert merged(BASE, later, base="") == merged(later, BASE, base="") == (later, [])


def said(text):
    return {line for piece in read_pieces(Document(text)).values() if piece.entry for line in piece.lines}


def test_every_sample_merges_into_itself_unchanged_and_into_the_others_whole(samples):
    texts = [path.read_bytes().decode() for path in sorted((samples / "pi-md").glob("*-*.md"))]
    assert texts
    for ours in texts:
        assert merged(ours, ours, base="") == (ours, [])
        for theirs in texts:
            text, _ = merged(ours, theirs, base="")
            assert said(ours) | said(theirs) == said(text)
            assert merged(text, theirs, base="") == (text, [])
