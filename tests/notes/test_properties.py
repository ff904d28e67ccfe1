"""What must hold for any text and any file."""

from pathlib import Path

from hypothesis import assume, given
from hypothesis import strategies as st

from earmark.arguments import SessionUpdate
from earmark.stores.notes import decisions, gotchas, prose, sessions, todos
from earmark.stores.notes.decisions import Decision
from earmark.stores.notes.document import Document
from earmark.stores.notes.editing import revise
from earmark.stores.notes.entries import read_entries, read_kind
from earmark.stores.notes.markdown import trimmed
from earmark.stores.notes.prose import read_part
from earmark.stores.notes.snippets import cut, paste
from support.notes import BY_HAND, HEAD, TIDY, keeps_lines, read_as_original

DAY = "2026-05-04"
TROUBLE = [
    *(
        "\n",
        "\n",
        "\n\n",
        " ",
        "  ",
        "\t",
        "\r",
        "\r\n",
        "\u2028",
        "\x85",
        "\x00",
        "\x1b[31m",
        "\ufeff",
        "\xa0",
    ),
    *("# ", "## ", "### ", "#### ", "## 🧠 Decisions Log", "### Done", "#### Notes", "---", "==="),
    *(
        "```",
        "```py",
        "````",
        "~~~",
        "`",
        "<!--",
        "-->",
        " <!-- 2 -->",
        "\\",
        "\\\\",
        "&#10;",
        "&#38;",
        "&",
        "↵",
    ),
    *("**", "*", "**Why:** ", "**Title:** ", "**Summary:**", "Trade-offs: ", "**Alternatives considered:**"),
    *("- ", "- [ ] ", "[x]", "1. ", ":", "—", " → ", " (`2026-01-01`)", "2026-01-01 — ", "word", "日本"),
]
texts = (
    st.lists(st.sampled_from(TROUBLE) | st.text(max_size=3), min_size=1, max_size=12)
    .map("".join)
    .filter(str.strip)
)
lines = st.sampled_from(BY_HAND[len(HEAD) :].split("\n") + TIDY[len(HEAD) :].split("\n")) | st.sampled_from(
    TROUBLE
)
files = st.sampled_from([TIDY, BY_HAND]) | st.lists(lines, max_size=40).map(
    lambda some: HEAD + "\n".join(some)
)


def contents(document):
    """Read anew, so that nothing depends on what the writer remembered."""
    return {entry.key: entry.text for entry in read_entries(Document(document.text))}


def add_everything(document, a, b, compact):
    added = [
        decisions.add_decision(document, Decision(a, b, a, [a, b]), DAY, compact),
        gotchas.add_gotcha(document, a, b, DAY, compact),
        todos.add_todo(document, b, compact),
    ]
    block = sessions.open_block(document, "new", compact)
    sessions.update_block(document, block, SessionUpdate(a, b, [a], [b], [b], [a]), compact, automatic=False)
    return added


@given(files, texts, texts, st.booleans())
def test_any_text_reads_back_the_same_and_disturbs_nothing(file, a, b, compact):
    document = Document(file)
    before = contents(document)
    added = add_everything(document, a, b, compact)
    assert keeps_lines(file, document.text)
    entries = {entry.key: entry for entry in read_entries(Document(document.text))}
    decision, gotcha, todo = (entries.pop(entry.key) for entry in added)
    one, two = a.strip(), b.strip()
    assert [decision.fields[name] for name in Decision._fields] == [one, trimmed(b), trimmed(a), [one, two]]
    assert (gotcha.fields["title"], gotcha.fields["body"], todo.text) == (one, two, two)
    session = entries.pop(read_kind(document, "session", "new")[0].key)
    assert [session.fields[name] for name in SessionUpdate._fields] == [
        one,
        trimmed(b),
        [one],
        [two],
        [two],
        [one],
    ]
    # A gotcha may land in the middle of stray prose, whose lines stay but whose text is then joined anew.
    assert entries.keys() == before.keys()
    assert all(entry.text == before[key] for key, entry in entries.items() if entry.name != "gotchas")


@given(texts, texts, st.booleans())
def test_the_original_reads_what_we_write(a, b, compact):
    document = Document(TIDY)
    add_everything(document, a, b, compact)
    prose.add_scope(document, a, True, compact)
    prose.extend_list(document, "goals", [b], True, compact)
    assert read_part(document, "scope").fields["body"] == trimmed(a)
    old, new = read_as_original(TIDY), read_as_original(document.text)
    assert (new.sections, new.scope_parts) == (old.sections, old.scope_parts)
    assert [len(part) for part in (new.decisions, new.gotchas, new.todos, new.sessions)] == [3, 2, 4, 2]
    assert len(new.decisions[0].fields["Why"]) == trimmed(b).count("\n") + 1
    assert list(new.sessions[1].lists) == list(sessions.SESSION_LISTS.values())


@given(files | st.text(), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
def test_reading_and_writing_changes_no_byte(file, newline, bom):
    text = bom + file.replace("\n", newline)
    document = Document(text)
    for entry in read_entries(document):
        revise(document, entry, entry.text, False)
    assert document.text == text


@given(files, texts, st.data())
def test_an_edit_removes_no_line_of_any_other_entry(file, text, data):
    document = Document(file + "\n\n## Glossary\nA last word.\n")
    entry = data.draw(st.sampled_from([entry for entry in read_entries(document) if entry.text]))
    others = [line for at, line in enumerate(document.lines) if at not in entry.own and "title:" not in line]
    revise(document, entry, f"{entry.text}\n{text}", False)
    assert keeps_lines("\n".join(others), document.text)


@given(
    st.sampled_from(["Sell", "Low", "price", "Project Scope", "The "]),
    st.sampled_from([TIDY, BY_HAND]),
    texts,
)
def test_an_edited_text_reads_back_and_forges_no_entry(start, file, text):
    document = Document(file)
    before = read_entries(document)
    entry = next(entry for entry in before if entry.text.startswith(start))
    new = entry.text.replace("e", f"e{text}e") if entry.kind == "todo" else f"{entry.text}{text}."
    revised = revise(document, entry, new, False)
    assert revised.text.split() == new.split()
    after = contents(document)
    assert after.pop(revised.key) == revised.text
    assert after == {other.key: other.text for other in before if other.key != entry.key}


@given(files, st.data())
def test_a_cut_takes_only_its_entry_and_a_paste_brings_it_back(file, data):
    document = Document(file + "\n\n## Glossary\nA last word.\n")
    entry = data.draw(st.sampled_from([entry for entry in read_entries(document) if entry.text]))
    assume(not document.has_unclosed)
    before = sorted(line.strip() for line in document.lines if line.strip() and not line.startswith("#"))
    body = range(document.body_start, len(document.lines))
    others = [document.lines[at] for at in body if at not in entry.span and "#" not in document.lines[at]]
    snippet = cut(document, entry)
    assert keeps_lines("\n".join(others), document.text)
    paste(document, snippet)
    assert (
        sorted(line.strip() for line in document.lines if line.strip() and not line.startswith("#")) == before
    )


def test_the_samples_survive_every_kind_of_write(samples):
    paths = [path for path in Path(samples, "pi-md").glob("*.md") if path.name != "README.md"]
    counts = {}
    for path in paths:
        text = path.read_bytes().decode()
        document = Document(text)
        counts[path.stem] = [
            len(read_kind(document, kind)) for kind in ("decision", "gotcha", "todo", "session")
        ]
        before = contents(document)
        add_everything(document, "## one\n\ntwo", "three", False)
        assert keeps_lines(text, document.text)
        assert before.items() <= contents(document).items()
        assert document.text.count("\r\n") in (0, document.text.count("\n"))
        if path.stem.startswith("original"):
            assert len(read_as_original(document.text).decisions) == counts[path.stem][0] + 1
    assert counts == {
        "hand-code-fences": [1, 0, 1, 1],
        "hand-crlf-bom": [0, 0, 5, 1],
        "hand-unknown-sections": [1, 2, 3, 1],
        "original-en-full": [3, 2, 3, 2],
        "original-en-new": [0, 0, 0, 1],
        "original-es": [1, 1, 1, 1],
        "original-ja": [1, 1, 2, 1],
    }
