import pytest

from earmark import clock
from earmark.search.query import Query
from support.searching import texts
from support.sessions import START, conversation


def ask(memory, question, **options):
    return [answer.item.text for answer in memory.search.ask(Query(question, **options))]


def test_any_word_may_match_and_rare_words_count_most(memory):
    for number in range(8):
        memory.backend.table.add("fact", f"The deploy of region {number} needs approval")
    memory.backend.table.add("fact", "Kafka keeps a week of events")
    found = ask(memory, "how do I deploy with kafka?")
    assert found[0] == "Kafka keeps a week of events" and len(found) == 9


@pytest.mark.parametrize(
    "question, text",
    [
        ("who is migrating databases?", "the database migration is Ana's"),
        ("when did the importer break?", "it broke on Friday"),
        ("where is parseHeader called?", "we parse header lines lazily"),
        ("what about the retry budget", "see RetryBudget"),
        ("is the kuberntes cluster up", "Kubernetes was upgraded"),
        ("数据库的配置在哪里？", "明天更新数据库配置"),
        ("デプロイの方法は？", "デプロイは金曜日に行う"),
        ("как запустить миграцию?", "Миграции лежат в папке db"),
        ('why "NOT" a:b (src/app.py*', "src/app.py is the entry point"),
    ],
)
def test_other_forms_of_a_word_match(memory, question, text):
    memory.backend.table.add("fact", text)
    memory.backend.table.add("fact", "Lunch is at noon")
    assert ask(memory, question) == [text]


# A word as it is typed, a question that holds it with a particle or without, and a text that does otherwise.
WITH_PARTICLES = [
    ("배포", "배포는 언제 하나요?", "배포를 금요일에 하지 마세요"),
    ("캐시", "캐시 설정", "캐시는 매일 설정을 다시 읽는다"),
    ("경로", "경로를 알려줘", "경로는 환경 변수에 있다"),
    ("키", "키를 어디에 두나요?", "키는 금고에 있다"),
    ("redis", "Redis는 어디에 있나요?", "세션은 Redis 안에 있다"),
    ("خادم", "أين الخادم؟", "خادم الإنتاج في فرانكفورت"),
    ("خادم", "أي خادم نستخدم؟", "الخادم في فرانكفورت"),
    ("خادم", "كيف أتصل بالخادم؟", "الخادم في فرانكفورت"),
    ("שרת", "איפה השרת?", "שרת הייצור נמצא בפרנקפורט"),
    ("שרת", "איזה שרת?", "השרת נמצא בפרנקפורט"),
    ("מסד", "מה יש במסד?", "המסד נמצא בפרנקפורט"),
]
LANGUAGES = {
    "C#": "C# needs nullable references",
    "C++": "C++ needs sanitizers",
    "F#": "F# needs pipelines",
    ".NET": ".NET needs version eight",
}
WITHOUT_SIGNS = ["C needs bounds checks", "The net needs mending"]


def recalled(memory, prompt):
    return [entry.item.text for entry in memory.context.preview(prompt).recall.entries]


@pytest.mark.parametrize("word, question, text", WITH_PARTICLES)
def test_a_word_matches_with_any_particle_as_it_does_when_typed(memory, project, word, question, text):
    for other in (text, "점심은 정오입니다", "الغداء عند الظهر", "ארוחת צהריים בשתים עשרה"):
        memory.backend.table.add("fact", other)
    conversation(project, text)
    assert texts(memory, word) == [text, text]
    assert ask(memory, question) == [text, text]
    assert recalled(memory, question) == [text]


@pytest.mark.parametrize("name", LANGUAGES)
@pytest.mark.parametrize("question", ["what about {}?", "{}", "we use {}, right", "{}는 어때요?"])
def test_a_name_with_signs_finds_only_itself_as_it_does_when_typed(memory, project, name, question):
    for text in (*LANGUAGES.values(), *WITHOUT_SIGNS):
        memory.backend.table.add("fact", text)
        conversation(project, text)
    assert texts(memory, name) == [LANGUAGES[name]] * 2
    assert ask(memory, question.format(name)) == [LANGUAGES[name]] * 2
    assert recalled(memory, question.format(name)) == [LANGUAGES[name]]


@pytest.mark.parametrize("question", ["", "  ", "what is the?", '"', "\ud83d", "zebra " * 100_000])
def test_a_question_that_matches_nothing_finds_nothing(memory, project, question):
    conversation(project, "what is the plan?", "the plan is lunch")
    memory.backend.table.add("fact", "Lunch is at noon")
    assert ask(memory, question) == []


def test_a_word_of_grammar_is_no_form_of_another_word(memory):
    memory.backend.table.add("fact", "Lunch is on us")
    assert ask(memory, "use one") == []


def test_the_answer_is_found_however_often_the_question_was_asked(memory, project):
    question = "why is the upload test flaky?"
    conversation(project, question, "the temp dir is shared")
    for day in range(1, 8):
        conversation(project, question, time=START + day * clock.DAY)
    assert "the temp dir is shared" in ask(memory, question, limit=3)


def test_a_neighbour_must_be_in_reach_too(memory, project, home):
    parent = conversation(project, "why is the upload test flaky?")
    parent.fork(home / "other").assistant("because of another project's secret plan")
    assert ask(memory, "flaky upload") == ["why is the upload test flaky?"]
    assert len(ask(memory, "flaky upload", scope="all")) == 2


def test_a_named_date_prefers_that_days_conversation(memory, project):
    for day in ("2026-03-02", "2026-05-08", "2026-05-20", "2026-07-01"):
        conversation(project, f"the cache was tuned ({day[5:]})", time=clock.parse(f"{day}T09:00:00Z"))
    assert ask(memory, "what happened to the cache on 8 May?")[0].endswith("(05-08)")
    assert ask(memory, "what happened to the cache in March?")[0].endswith("(03-02)")
    assert ask(memory, "may the cache be slow?")[0].endswith("(07-01)")


def test_an_id_or_a_key_wins(memory):
    keyed = memory.backend.table.add("fact", "5433", key="db.port")
    memory.backend.table.add("fact", "Check the db port before you check anything else")
    for question in ("db.port", keyed.id[:8], f"check {keyed.id}", "check db.port"):
        assert ask(memory, question)[0] == "5433"


def test_another_project_does_not_sway_the_ranking(memory, home):
    memory.backend.table.add("fact", "Redis holds sessions")
    memory.backend.table.add("fact", "Postgres holds orders")
    before = memory.search.ask(Query("redis or postgres"))
    (home / "other").mkdir()
    for number in range(20):
        memory.backend.at(home / "other").table.add("fact", f"Postgres note {number}")
    memory.backend.at(home / "other").remember_directory()
    assert len(ask(memory, "postgres", scope="all")) == 21
    assert memory.search.ask(Query("redis or postgres")) == before


def test_it_works_without_fts5(memory, project, monkeypatch):
    monkeypatch.setattr("earmark.search.index.has_fts5", lambda: False)
    conversation(project, "why are uploads flaky?", "the temp dir is shared by all workers")
    memory.backend.table.add("fact", "An upload may take a minute")
    assert len(ask(memory, "flaky uploads")) == 3
