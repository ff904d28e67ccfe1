import random
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import clock
from earmark.errors import Cancelled, Refused
from earmark.history.model import LiveSession, Message
from earmark.memory import Memory
from earmark.search import index
from earmark.search.query import Query
from earmark.text.marks import excerpt, match_spans
from support.sessions import START, PiSession, conversation
from support.world import earmark, wait_until


def found(memory, text, **options):
    query = Query(text, **options)
    results = memory.search.find(query)
    if results.complete:
        assert memory.search.count(query) == len(results.items)
    return [item.text for item in results.items]


def test_stricter_tiers_come_first_however_old(memory, project):
    ranked = [
        "raise the thread limit",
        "limit each thread",
        "the long thread limiter",
        "limited threads",
        "multithread unlimited",
        "thraed limit",
    ]
    conversation(project, *ranked, "only the thread", "only the limit")
    assert found(memory, "thread limit") == ranked


def test_a_phrase_stays_on_top_while_its_last_word_is_typed(memory, project):
    conversation(project, "the connection pool", "pool each connection")
    for length in range(len("connection p"), len("connection pool") + 1):
        assert found(memory, "connection pool"[:length]) == ["the connection pool", "pool each connection"]


def test_a_phrase_is_found_by_any_of_the_many_words_that_its_end_may_become(memory, project):
    ranked = ["we changed the database configuration for the staging cluster", "confirm the database"]
    conversation(project, *ranked, "conf confs config confide conflict")
    assert found(memory, "database conf") == ranked


def test_no_phrase_runs_from_one_camel_case_word_into_another(memory, project):
    conversation(project, text := "Open getUser first. Never call DropTable.")
    assert found(memory, '"get user"') == found(memory, 'never !"user drop"') == [text]
    assert found(memory, '"user drop"') == found(memory, '"droptable get"') == []


def test_an_exclusion_alone_leaves_out_whole_conversations(memory, project):
    conversation(project, "which journal mode?", "use WAL")
    conversation(project, "in C++")
    for text, first in (("!wal", "in C++"), ("!c++", "which journal mode?")):
        assert [each.item.text for each in memory.search.conversations(Query(text))] == [first]
        assert memory.search.count_conversations(Query(text)) == 1


def test_a_misspelt_term_does_not_loosen_the_others(memory, project):
    ranked = ["limit the thread", "limitations of a thread", "a thread, unlimited"]
    conversation(project, *ranked)
    assert found(memory, "thraed limit") == found(memory, "thrd limit") == ranked


def test_a_word_without_its_vowels_comes_before_typos_and_other_words_with_its_letters(memory, project):
    ranked = ["the return value", "the rtrx value", "the retraining value"]
    conversation(project, *ranked)
    assert found(memory, "rtrn value") == ranked
    assert "return" in memory.search.find(Query("rtrn value")).marks
    # A vowel that starts the word may be typed or left out.
    conversation(project, "an object", "an objcx", "an objection")
    assert found(memory, "objct")[0] == found(memory, "bjct")[0] == "an object"


def test_fewer_different_words_come_first_once_a_text_is_longer_than_a_line(memory, project):
    def text(different, repeats=1):
        return " ".join(["deploy", *[f"word{number:02}" for number in range(different)] * repeats])

    ranked = [text(5), text(2), text(20, repeats=2), text(25), text(30), text(2, repeats=300)]
    conversation(project, ranked[1], ranked[0], *ranked[2:])
    assert found(memory, "deploy") == ranked


def test_a_shorter_list_is_the_start_of_a_longer_one(memory, project):
    forms = ["pool", "pools", "spool", "poll", "size", "sized", "resize", "sise", "and " * 40]
    chance = random.Random(1)
    conversation(project, *(" ".join([*chance.sample(forms, 3), f"n{n}"]) for n in range(150)))
    for number in range(6):
        memory.records.remember(" ".join([*chance.sample(forms[:8], 3), f"f{number}"]))
    for query in ("pool size", "poo siz", "pool", "pl size", "size pol"):
        everything = found(memory, query, limit=200)
        assert len(everything) == len(set(everything)) > 20
        for limit in (1, 2, 3, 7, 20):
            assert found(memory, query, limit=limit) == everything[:limit]


def test_many_matches_come_in_the_same_order_as_few(memory, project):
    count = index._FEW_MATCHES + 20
    said = [f"size of pool {'rare' if number % 50 == 0 else 'many'} {number:04}" for number in range(count)]
    conversation(project, *said)
    assert found(memory, "pool size", limit=5) == said[::-1][:5]
    assert found(memory, "pool size", limit=count) == said[::-1]
    assert found(memory, "rare size", limit=3) == said[::50][::-1][:3]


def test_rows_and_words_from_the_last_key_do_not_outlive_a_change(memory, project):
    session = PiSession(project)
    session.user("drain the pool")
    assert found(memory, "pool") == ["drain the pool"] and not found(memory, "drained tank")
    assert len(memory.search.ask(Query("draining"))) == 1
    assert memory.search.find(Query("pool")).items[0].session_name is None
    session.name("plumbing")
    assert memory.search.find(Query("pool")).items[0].session_name == "plumbing"
    session.user("we drained the tank")
    assert {answer.item.text for answer in memory.search.ask(Query("draining")) if answer.matched} == {
        "drain the pool",
        "we drained the tank",
    }
    assert found(memory, "drained tank") == ["we drained the tank"]


def test_every_slip_of_a_finger_is_corrected(memory, project):
    conversation(project, "cache", "configuration")

    def slips(word):
        for at in range(len(word)):
            start, rest = word[:at], word[at:]
            yield from (start + rest[1:], f"{start}x{rest}", f"{start}x{rest[1:]}")
            yield start + rest[1:2] + rest[0] + rest[2:]

    for typed in slips("cache"):
        assert found(memory, typed) == ["cache"], typed
    for typed in [start + end for start in slips("config") for end in slips("uration")][::7]:
        assert found(memory, typed) == ["configuration"], typed


def test_a_camel_case_word_is_also_found_where_it_is_written_small(memory, project):
    session = conversation(project, "set maxPoolSize")
    queries = ("maxp", "pool", "ool", "xpoo", "poolsize")
    assert all(found(memory, query) == ["set maxPoolSize"] for query in queries)
    session.user("or maxpoolsize")
    assert all(len(found(memory, query)) == 2 for query in queries)


def test_a_word_too_long_for_the_vocabulary_is_found_whole_and_by_its_start(memory, project):
    digest = "9f" * 64
    conversation(project, f"sum {digest}", "sum 9f9f9f9fa")
    assert (
        found(memory, digest) == found(memory, digest[:70]) == found(memory, digest[:12]) == [f"sum {digest}"]
    )


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("cnfgrtn", "load the configuration"),
        ("mprt", "import it lazily"),
        ("confgiuratoin", "load the configuration"),
        ("user name", "call getUserName first"),
        ("getusername", "call getUserName first"),
        ("userName", "call get_user_name first"),
        ("header", "parseHTTPHeader fails"),
        ('"use postgresql"', "we use PostgreSQL"),
        ("cafe creme", "un café crème"),
        ("CAFÉ", "a cafe\u0301"),
        ("strasse", "die Straße"),
        ("lodz", "Łódź"),
        ("привет", "ПРИВЕТ, мир"),
        ("配置", "明天更新数据库配置"),
        ("データ", "ﾃﾞｰﾀベースを更新"),
        ("sqlite", "使用SQLite存储"),
        ("데이터", "데이터베이스를 갱신"),
        ("ข้อมูล", "อัปเดตฐานข้อมูลพรุ่งนี้"),
        ("don't", "we don’t retry"),
        ("rc/app.py", "edit src/app.py"),
        ("flaky?", "the flaky test"),
        ("🌧️", "rain 🌧 today"),
    ],
)
def test_half_remembered_spellings_find_the_message(memory, project, query, text):
    conversation(project, text, "nothing of the kind", "配合位置")
    assert found(memory, query) == [text]


@pytest.mark.parametrize(
    ("query", "text", "decoy"),
    [
        ("don't retry", "don't retry on 400", "don t retry"),
        ("src/app.py", "see src/app.py", "src app py"),
        ("pre-commit", "run pre-commit", "pre commit"),
        ("a:b", "ratio a:b", "a b"),
        ("NOT", "do NOT push", "do push"),
        ('"', 'a " mark', "no mark"),
        ("C++", "written in c++", "written in C"),
        ("->", "x -> y", "x - y > z"),
        ("!=", "a != b", "a = b"),
        ("100%", "100% done", "100 done"),
        ("a_b", "use a_b", "use a-b"),
        ("kind:Deployment", "kind:Deployment is wrong", "deployment kind"),
        ("a->b", "so — A->B 配置", "so — a→b"),
        ("é->", "É-> 1", "e - >"),
        ("x*", "x* matches", "xy matches"),
    ],
)
def test_signs_are_matched_literally(memory, project, query, text, decoy):
    conversation(project, text, decoy)
    assert found(memory, query) == [text]


def test_a_sign_that_nothing_holds_finds_nothing(memory, project):
    conversation(project, "written in C", "cats")
    assert found(memory, "C++") == []


def test_phrases_and_exclusions(memory, project):
    conversation(project, "red green", "green red", "red greenery", "red green blue", "red -> green")
    assert sorted(found(memory, '"red green" !blue')) == ["red -> green", "red green"]
    assert found(memory, 'red !"red green" !greenery') == ["green red"]
    assert found(memory, "!green") == []
    assert len(found(memory, "!blue")) == 4


def test_numbered_names_are_not_typos_of_each_other(memory, project):
    conversation(project, "use node18", "use node19")
    assert found(memory, "node18") == ["use node18"]
    assert len(found(memory, "node17")) == 2


def test_among_equals_saved_comes_first_then_newer(memory, project):
    conversation(project, "deploy one", "deploy two", "deploy six", "deploy " + "and more " * 99)
    memory.saving.save(memory.search.find(Query("deploy one")).items[0])
    assert found(memory, "deploy")[:3] == ["deploy one", "deploy six", "deploy two"]


def test_an_old_exact_match_beats_many_newer_near_ones_indexed_before_it(memory, project):
    conversation(project, *(f"timeout of pool {n}" for n in range(1500)))
    memory.search.index_history()
    conversation(project, "the pool timeout", time=START - clock.YEAR)
    assert found(memory, "pool timeout", limit=5)[0] == "the pool timeout"
    assert memory.search.count(Query("pool timeout")) == 1501


def test_an_empty_query_lists_the_newest_whatever_their_length(memory, project):
    texts = ["a" * 5000, "b", "c" * 300, "d"]
    conversation(project, *texts)
    results = memory.search.find(Query(limit=3))
    assert [item.text for item in results.items] == texts[:0:-1]
    assert not results.complete


@pytest.mark.parametrize("scope", ["cwd", "all"])
@pytest.mark.parametrize("count", [60, index._FEW_MATCHES * 2])
def test_the_newest_obey_every_filter_whether_they_are_few_or_many(memory, project, scope, count):
    chance, session, said = random.Random(count), PiSession(project), []
    for number in range(count):
        words = [f"w{n}" for n in range(chance.randrange(300))]
        said.append(" ".join([f"n{number}", chance.choice(["red", "green"]), *words]))
        session.time = START + number * clock.DAY
        session.user(said[-1])
    memory.removal.forget(memory.search.find(Query(limit=1)).items[0])
    said.pop()

    def day(number):
        return clock.to_iso(START + number * clock.DAY)[:10]

    assert found(memory, "", scope=scope, limit=20) == said[::-1][:20]
    assert (
        found(memory, "!red", scope=scope, limit=20)
        == [text for text in said[::-1] if "red" not in text][:20]
    )
    assert found(memory, f"since:{day(10)} before:{day(25)}", scope=scope) == said[10:25][::-1]
    assert found(memory, f"since:{day(25)} before:{day(10)}", scope=scope) == []


def test_an_id_wins(memory, project):
    session = conversation(project, "the target")
    target = memory.search.find(Query()).items[0]
    session.user(f"see {target.id}")
    assert found(memory, target.id) == ["the target", f"see {target.id}"]


def test_each_filter_narrows_the_list(memory, project, home):
    conversation(project, "old question", "old answer")
    conversation(home / "other", "new question", time=clock.now() - clock.HOUR)
    assert found(memory, "role:you", scope="all") == ["new question", "old question"]
    assert found(memory, "old", role="assistant") == ["old answer"]
    assert found(memory, "since:2d question", scope="all") == ["new question"]
    assert found(memory, "before:2026/3/3 question", scope="all") == ["old question"]
    assert (
        found(memory, "dir:other", scope="all")
        == found(memory, "dir:~/other", scope="all")
        == ["new question"]
    )
    assert found(memory, "agent:codex") == found(memory, "kind:facts") == []
    assert len(found(memory, "agent:pi kind:message")) == 2
    assert memory.search.filter_values("agent") == ["pi"]


def test_a_query_past_the_limit_is_refused(memory):
    assert found(memory, "x" * 256) == []
    for query in ("x" * 257, "😀" * 129):
        with pytest.raises(Refused, match="256"):
            found(memory, query)


def test_no_query_is_an_error(memory, project):
    conversation(project, 'NEAR(a b) OR "x" ^y*', "配置 café")

    @given(
        st.text(st.sampled_from('ab xyOR"!:*^()-\\%_\0\x1b\ud83d配é§'), max_size=14) | st.text(max_size=20)
    )
    def check(query):
        assert len(found(memory, query)) <= 2

    check()


def test_substrings_serve_a_sqlite_without_fts5(project, monkeypatch):
    monkeypatch.setattr(index, "has_fts5", lambda: False)
    conversation(project, "Use WAL mode", "mode of travel", "数据库配置")
    with Memory(project) as memory:
        assert found(memory, "mode !travel") == found(memory, "wal mod") == ["Use WAL mode"]
        assert found(memory, "配置") == ["数据库配置"]
        assert len(found(memory, "")) == 3
    assert [path.stem.endswith("-plain") for path in memory.paths.cache.glob("history*.sqlite")] == [True]


def test_another_thread_can_call_a_search_off(memory, project):
    session = PiSession(project)
    for number in range(50):
        session.user(f"é{number} " * 2000)
    outcomes = []

    def search_until_cancelled():
        try:
            while True:
                memory.search.count(Query("<=>"))
        except Cancelled:
            outcomes.append("cancelled")

    searcher = threading.Thread(target=search_until_cancelled, daemon=True)
    searcher.start()
    wait_until(lambda: memory.search.interrupt() or outcomes)
    assert len(found(memory, "e7")) == 1


def test_a_passage_at_the_end_of_a_text_fills_its_row():
    passage = excerpt("one two " * 30 + "move to SQLite?", ["sqlite"], 60)
    assert passage.endswith("to SQLite?") and 50 < len(passage) <= 60


def test_the_passage_that_matched_is_shown_and_marked(memory, project):
    text = "pool " + "filler words " * 50 + "the Straße has a thraed\n\x1b[31mpool here " + "more " * 50
    conversation(project, text)
    marks = memory.search.find(Query("thread pool strasse")).marks
    passage = excerpt(text, marks, 50)
    assert len(passage) <= 50 and passage.startswith("…") and passage.endswith("…")
    assert [passage[start:end] for start, end in match_spans(passage, marks)] == ["Straße", "thraed", "pool"]


def test_a_quote_mark_makes_a_word_exact_and_a_bar_gives_a_choice(memory, project):
    conversation(project, "the threadpool", "a thraed", "one fibre", "one process")
    assert found(memory, "'thread") == ["the threadpool"]
    assert found(memory, "one fibre | process") == ["one process", "one fibre"]
    assert found(memory, "'threadpool | fibre !one") == ["the threadpool"]


@pytest.mark.parametrize(
    "query", ["ls | wc", "'tis", "file:///tmp/a.html", "is:failed", "branch:main", "|", "a |"]
)
def test_text_that_looks_like_syntax_is_found_first(memory, project, query):
    conversation(project, f"we wrote {query} in a long line, among a good many other words", "ls")
    assert found(memory, query)[0].startswith("we wrote")


def test_a_colour_code_does_not_stick_to_its_word(memory):
    memory.backend.table.add("fact", "it says \x1b[31mno\x1b[0m route")
    assert len(found(memory, '"no route"')) == 1


def test_related_matches_follow_the_exact_ones(memory, project):
    exact, partial = "why is the upload test flaky", "the upload was flaky from a shared folder"
    conversation(project, exact, partial, "lunch is at noon")
    results = memory.search.find(Query(exact, related=True))
    assert [(item.text, "related" in item.details) for item in results.items] == [
        (exact, False),
        (partial, True),
    ]
    assert (results.exact, results.complete) == (1, True)
    assert memory.search.find(Query(f"{exact} !shared", related=True)).related == 0
    assert memory.search.find(Query("zebra crossing", related=True)).items == []
    divider, *rows = earmark("search", "--related", "flaky upload of zebras").stdout.splitlines()
    assert "related" in divider
    assert len(rows) == 2


def test_a_handoff_folds_into_the_message_that_it_repeats(memory, project):
    session = conversation(
        project, "which animals cross?", "Only the zebras cross it, and they do so at dawn."
    )
    said = [
        Message("a", "user", START, "which animals cross?"),
        Message("b", "assistant", START + 1, "zebras"),
    ]
    with Memory(project, session=LiveSession("pi", session.id, None, said)) as inside:
        inside.handoffs.save("The zebras come first, then the gnus.")
    assert [item.kind for item in memory.search.find(Query("zebras")).items] == ["message"]
    assert memory.search.count(Query("zebras")) == 1
    assert len(found(memory, "gnus")) == len(found(memory, "zebras kind:handoff")) == 1


def test_a_long_saved_message_does_not_answer_a_search_for_what_is_not_there(memory, project):
    conversation(
        project, "explain", "The compiler reads each module, marks exports and warns of the rest. " * 20
    )
    memory.saving.save(memory.saving.latest_answer())
    assert found(memory, "terraform") == []
    assert len(found(memory, "terraform", kinds=("saved",))) == 1
