"""A text is held back as a repeat only when it says the same."""

import pytest

from earmark.stores.workspace.duplicates import compare

RETRIES = "retries failed jobs three times before paging the night engineer"
REPEATS = [
    ("The API uses https", "the api uses HTTPS."),
    ("The tests run with pytest -q", "Tests run  with pytest -q."),
    ("Run the linter first", "Please run linter first"),
    ("First, run `make`", "first, run `make`."),
    ("Die Tests laufen über Docker", "die tests laufen u\u0308ber docker."),
    ("Тесты идут в Docker", "тесты идут в docker"),
    ("明天更新数据库配置", "明天更新数据库配置。"),
    ("🎉", "🎉"),
    ("it is", "It is"),
]
DIFFERENT = [
    ("The staging API is served over http", "The staging API is served over https"),
    ("The socket uses ws", "The socket uses wss"),
    ("Run the linter on changed files", "Run the linter only on changed files"),
    ("Run the tests before a push", "Run all the tests before a push"),
    ("Squash commits before a merge", "Always squash commits before a merge"),
    ("Reviews must pass first", "Reviews should pass first"),
    ("Turn the cache on", "Turn the cache off"),
    ("Run it in the container", "Run it on the container"),
    ("Copy the dump to staging", "Copy the dump from staging"),
    ("Deploy staging and production", "Deploy staging or production"),
    ("Delete with git branch -d", "Delete with git branch -D"),
    ("Leave the pager with q", "Leave the pager with Q"),
    ("The limit is 5 MB", "The limit is 5 Mb"),
    ("Call getUser first", "Call getuser first"),
    ("Edit src/App.js first", "Edit src/app.js first"),
    ("The offset is +5", "The offset is -5"),
    ("The timeout is 1.5 seconds", "The timeout is 15 seconds"),
    ("The timeout is .5 seconds", "The timeout is 5 seconds"),
    ("The cost grows as n²", "The cost grows as n2"),
    ("The plan costs $5", "The plan costs €5"),
    ("The parser is written in C", "The parser is written in C++"),
    ("The parser is written in C++", "The parser is written in C#"),
    ("Import it from app.config", "Import it from app_config"),
    ("The binaries are in /bin", "The binaries are in bin"),
    ("Run lint && test", "Run lint || test"),
    ("Stage with git add", "Stage with git add ."),
    ("Leave vim with :q", "Leave vim with :q!"),
    ("The cache is shared", "The cache is shared?"),
    ("The magic word is", "The magic word is please"),
    ("jobs:\n  test:\n  lint:", "jobs:\n  test:\n    lint:"),
    ("The service uses Redis", "The service used Redis"),
    ("The cache is shared", "The cache was shared"),
    ("Delete the old backup", "Delete the old backups"),
    ("Run A before B", "Run B before A"),
    ("copy a to b", "copy b to a"),
    ("Run lint before tests", "Before lint run tests"),
    ("Alice reviews Bob", "Bob reviews Alice"),
    ("No, deploy on Fridays", "No deploy on Fridays"),
    ("Wir testen mit Docker", "Wir testen nur mit Docker"),
    ("Wir prüfen die Maße", "Wir prüfen die Masse"),
    ("El equipo publico la versión", "El equipo publicó la versión"),
    ("Copier le fichier de a vers b", "Copier le fichier de b vers a"),
    ("Сервис использует Redis", "Сервис использовал Redis"),
    ("先测试再部署", "先部署再测试"),
    ("本番でキャッシュを使う", "本番でキャッシュを使わない"),
    ("The staging database listens on port 5433", "The staging database listens on port 5434"),
    ("Run the migrations before the deploy script", "Never run the migrations before the deploy script"),
    ("Install the frontend packages with npm", "Install the frontend packages with pnpm"),
    ("Use pnpm instead of npm", "Use npm instead of pnpm"),
    ("We migrate from MySQL to Postgres", "We migrate from Postgres to MySQL"),
    ("use npm", "use pnpm"),
    ("Node version must be < 20", "Node version must be >= 20"),
    ("Run the migrations against staging", "Stop running the migrations against staging"),
    ("Note the cache is shared", "The cache is not shared"),
    ("Wir nutzen Docker für die Tests", "Wir nutzen Docker nicht für die Tests"),
    ("部署前需要运行测试", "部署前不需要运行测试"),
    ("The backend is written in Java", "The backend is written in JavaScript"),
    ("The config file is .env", "The config file is .env.local"),
    ("Team A owns billing", "Team B owns billing"),
    (f"Caching is enabled when it {RETRIES}", f"Caching is disabled when it {RETRIES}"),
    (f"The worker {RETRIES}", f"The worker {RETRIES}, except on Fridays"),
    (f"The worker for staging {RETRIES}", f"The worker for production {RETRIES}"),
    (f"The billing worker {RETRIES}", f"The shipping worker {RETRIES}"),
]


@pytest.mark.parametrize(("one", "other"), REPEATS)
def test_case_a_full_stop_and_filler_make_no_new_fact(one, other):
    assert compare(one, {"id": other}) == ("id", [])
    assert compare(other, {"id": one}) == ("id", [])


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_any_other_difference_makes_a_new_fact_that_names_the_similar_one(one, other):
    assert compare(one, {"id": other}) == (None, ["id"])
    assert compare(other, {"id": one}) == (None, ["id"])


def test_a_correction_is_stored_beside_what_it_corrects(memory):
    wrong = memory.records.remember("The staging API is served over http").item
    memory.records.remember("Releases are tagged on Mondays")
    right = memory.records.remember("The staging API is served over https")
    assert right.outcome == "added"
    assert [item.id for item in right.similar] == [wrong.id]
