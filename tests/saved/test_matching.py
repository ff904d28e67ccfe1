import json
import random
import subprocess

import pytest

from earmark.stores.saved.matching import loose_matches
from support import world
from support.saved import message, write_saved


def found(query, *texts, **fields):
    return [item.text for item in loose_matches([message(text, **fields) for text in texts], query)]


@pytest.mark.parametrize(
    ("query", "text", "matches"),
    [
        ("", "anything", True),
        (" / ", "anything", True),
        ("wntr PRN", "Prune in winter", True),
        ("win/pru", "Prune in winter", True),
        ("prune zebra", "Prune in winter", False),
        ("2v", "api v2", True),
        ("v2", "2v", True),
        ("cafe", "café", False),
        ("strasse", "Straße", False),
        ("31m", "\x1b[31mred", False),
        ("a\x1bb", "b a", True),
        ("🍐🍎", "🍐 and 🍎", True),
        ("🍐", "🍎", False),
        ("a" * 256, "a" * 300, True),
        ("a" * 257, "a" * 300, False),
        ("🍐" * 257, "🍐" * 300, False),
    ],
    ids=lambda value: ascii(value)[:14],
)
def test_each_word_is_a_subsequence(query, text, matches):
    assert bool(found(query, text, role=None)) == matches


def test_role_and_session_name_are_searched_but_not_the_directory():
    assert found("user pears", "x", session_name="Pears") == ["x"]
    assert found("orchard", "x") == []


def test_close_and_early_matches_come_first_and_ties_keep_their_order():
    texts = ["wxxaxxl", "narwal", "the wal b", "the wal a", "wal"]
    assert found("wal", *texts) == ["wal", "the wal b", "the wal a", "narwal", "wxxaxxl"]


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("2v", "use 2v", "v2"),
        ("wntr", "we like winter", "what an otter"),
        ("wal", "narwal, and much later a wal", "narwal"),
        ("prune winter", "In winter, prune", "prune when it is not later"),
    ],
)
def test_the_closer_match_comes_first(query, better, worse):
    assert found(query, worse, better) == [better, worse]


def test_the_same_texts_match_as_in_pis_own_matcher():
    node = world.node_program("node")
    matcher = next(world.NODE_MODULES.glob("@*/**/pi-tui/dist/fuzzy.js"))
    chance = random.Random(2)
    words = ["ab", "ba", "abc", "a-b", "v2", "2v", "B.a", "🍐a", "xab", "İb", "zzzzzzzzzzzzzzzzzzzzzzzzzz"]
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 25))) for _ in range(150)]
    queries = [" ".join(chance.choices([*words[:-1], "a", "2b"], k=chance.randint(1, 3))) for _ in range(80)]
    script = f"""import {{ fuzzyFilter }} from {json.dumps(matcher.as_uri())};
        const texts = {json.dumps(texts)};
        const ranked = {json.dumps(queries)}.map((query) => fuzzyFilter(texts, query, (t) => t + " user"));
        console.log(JSON.stringify(ranked));"""
    done = subprocess.run(
        [node, "--input-type=module"], input=script.encode(), capture_output=True, check=True
    )

    expected = [sorted(matches) for matches in json.loads(done.stdout)]
    assert [sorted(found(query, *texts)) for query in queries] == expected


def test_the_samples_match_as_in_pi_recall_and_survive_a_rewrite(store, samples):
    original = (samples / "saved/pi-recall.jsonl").read_bytes()
    write_saved(original.removesuffix(b"\n"))
    expected = json.loads((samples / "saved/matches.json").read_bytes())

    items = store.load().items
    assert {query: sorted(item.id for item in loose_matches(items, query)) for query in expected} == expected
    for item in items:
        store.put_back(store.remove(item.id))
    assert store.path.read_bytes() == original
