"""Links between any items, and walks along them."""

import pytest

from earmark.errors import Refused
from earmark.memory import Memory
from earmark.search.query import Query
from support.sessions import conversation


def drawn(memory, item, *arguments, **options):
    nodes = memory.links.tree(item, *arguments, **options).root.walk()
    return [
        ("  " * depth + ("" if not depth else "> " if node.outgoing else "< "))
        + (node.item.text.partition("\n")[0] if node.item else "?")
        + ("*" if node.repeated else "")
        for depth, node in nodes
    ]


def facts(memory, *texts):
    return [memory.records.remember(text, key=text).item for text in texts]


def test_a_walk_honours_depth_and_direction_and_survives_a_cycle(memory):
    a, b, c, d = facts(memory, "a", "b", "c", "d")
    for source, target in ((a, b), (b, c), (c, a), (c, d)):
        memory.links.link(source, target)
    assert drawn(memory, a, 1) == ["a", "  > b", "  < c"]
    assert drawn(memory, a, 10, "out") == ["a", "  > b", "    > c", "      > a*", "      > d"]
    assert drawn(memory, d, 2, "in") == ["d", "  < c", "    < b"]
    assert drawn(memory, a, 2) == ["a", "  > b", "    > c*", "  < c", "    > d"]
    assert not memory.links.tree(a, 10, limit=3).complete and memory.links.tree(a, 10, limit=4).complete
    with pytest.raises(Refused, match="from 1 to 10"):
        memory.links.tree(a, 11)


def test_the_same_link_is_made_once(memory):
    a, b = facts(memory, "a", "b")
    first = memory.links.link(a, b, "Depends On")
    again = memory.links.link(a, b, "depends-on", "because")
    assert (again.id, again.text, again.details["relation"]) == (first.id, "because", "depends_on")
    for source, target in ((a, a), (a, first)):
        with pytest.raises(Refused):
            memory.links.link(source, target)
    assert len(memory.links.listed()) == 1


@pytest.mark.parametrize("kind", ["lesson", "decision"])
def test_a_link_is_hidden_while_it_or_an_end_is_in_the_trash(memory, kind):
    [fact], end = facts(memory, "fact"), memory.records.create(kind, "other end")
    link = memory.links.link(fact, end)
    for removed in (end, link):
        memory.removal.forget(removed)
        assert (drawn(memory, fact), memory.links.listed()) == (["fact"], [])
        memory.removal.restore(removed)
        assert drawn(memory, fact) == ["fact", "  > other end"]


def test_a_link_follows_our_edit_of_an_entry_and_dangles_after_one_by_hand(memory, project):
    [fact], decision = facts(memory, "fact"), memory.records.decide("Use SQLite")
    memory.links.link(fact, decision)
    renamed = memory.records.edit(decision, "Use Postgres")
    namesake = memory.records.decide("Use SQLite")
    assert drawn(memory, fact) == ["fact", "  > Use Postgres"]
    assert drawn(memory, renamed) == ["Use Postgres", "  < fact"]
    assert drawn(memory, namesake) == ["Use SQLite"]

    notes = project / "pi.md"
    notes.write_text(notes.read_text().replace("Use Postgres", "Use Oracle"))
    assert drawn(memory, fact) == ["fact", "  > ?"]


def test_a_link_stays_with_its_twin_when_the_other_is_removed(memory, project):
    memory.records.create("todo", "Water the plants")
    notes = project / "pi.md"
    notes.write_text(notes.read_text().replace("- [ ] Water the plants\n", "- [ ] Water the plants\n" * 2))
    first, second = memory.notes.todos()
    [fact] = facts(memory, "fact")
    memory.links.link(fact, second)
    memory.removal.forget(first)
    assert drawn(memory, memory.notes.todos()[0]) == ["Water the plants", "  < fact"]


@pytest.mark.parametrize("kind", ["fact", "gotcha", "note"])
def test_memory_made_from_talk_links_back_to_the_message_saved_or_not(memory, project, kind):
    session = conversation(project, "Why is it flaky?", "The temp dir is shared")
    [message] = memory.search.find(Query("shared")).items
    made = memory.records.create(kind, "Use a private temp dir", source=message)
    title = made.text.partition("\n")[0]
    assert drawn(memory, made) == [title, "  > The temp dir is shared"]

    saved = memory.saving.save(message)
    session.path.unlink()
    assert drawn(memory, saved) == ["The temp dir is shared", f"  < {title}"]
    memory.removal.forget(saved)
    assert drawn(memory, made) == [title, "  > ?"]


def test_a_link_stays_within_one_project(memory, home):
    (home / "other").mkdir()
    with Memory(home / "other") as other:
        x, y = facts(other, "x", "y")
    with pytest.raises(Refused, match="different projects"):
        memory.links.link(*facts(memory, "a"), x)
    memory.links.link(x, y)
    assert (memory.links.listed(), drawn(memory, x)) == ([], ["x", "  > y"])


def test_mermaid_keeps_stored_text_inside_its_labels(memory):
    a, b = facts(memory, 'say "hi"] --> x <b>', "b")
    memory.links.link(b, a, "a|b")
    assert memory.links.tree(a).mermaid().splitlines() == [
        "flowchart LR",
        '  n0["fact: say #34;hi#34;] --#62; x #60;b#62;"]',
        '  n1["fact: b"]',
        '  n1 -->|"a#124;b"| n0',
    ]
