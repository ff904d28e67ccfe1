"""Facts and lessons: superseding, near-duplicates, provenance, cited files, secrets and corrections."""

import os
import shutil

import pytest

from earmark.errors import Conflict, NotFound, Refused
from earmark.history.model import LiveSession
from earmark.memory import Memory
from earmark.search.query import Query
from support import world
from support.doors import ask, run
from support.searching import texts
from support.secrets import github_token


def test_the_same_key_supersedes_and_the_old_value_stays_in_the_history(memory):
    first = memory.records.remember("use npm", key="package-manager", pin=True).item
    assert texts(memory) == ["use npm"]
    second = memory.records.remember("use pnpm", key="Package-Manager")

    assert (second.outcome, second.item.id, second.item.pinned) == ("superseded", first.id, True)
    assert texts(memory) == ["use pnpm"]
    history = [(event.action, text) for event, text in memory.records.history(second.item)]
    assert history == [("superseded", "use pnpm"), ("added", "use npm")]


def test_a_lesson_stays_one_when_its_key_is_reused_without_a_kind(memory):
    memory.records.remember("run the linter first", kind="lesson", key="order")
    assert memory.records.remember("run the tests first", key="order").item.kind == "lesson"


def test_a_near_duplicate_gives_the_existing_record_which_its_id_supersedes(memory):
    stored, again = "The tests run with pytest -q", "the tests run with pytest -q."
    first = memory.records.remember(stored).item
    duplicate = memory.records.remember(again, pin=True)
    assert (duplicate.outcome, duplicate.item.id, duplicate.item.pinned) == ("duplicate", first.id, True)
    assert texts(memory) == [stored]

    replaced = memory.records.remember("something else", key=first.short_id).item
    assert (replaced.id, replaced.key, texts(memory)) == (first.id, None, ["something else"])


def test_the_same_text_again_says_that_a_stale_fact_still_holds(memory, project):
    (project / "Makefile").write_text("all:")
    first = memory.records.remember("Build with make", files=["Makefile"]).item
    (project / "Makefile").write_text("all: test")
    assert memory.lookup.item(first.id).stale
    assert not memory.records.remember("Build with make").item.stale


def test_a_key_that_forgets_also_restores(memory):
    run("remember", "Use Node 22", "--key", "node")
    run("forget", "node", "--yes")
    run("restore", "Node")
    assert texts(memory) == ["Use Node 22"]


def test_in_a_copied_folder_a_short_id_means_the_copy_that_is_here(memory, project, home):
    ids = [memory.records.remember("a shared fact").item.short_id, memory.records.decide("shared").short_id]
    memory.close()
    copies = [shutil.copytree(project, home / name) for name in ("a", "z")]
    for folder in (project, *copies):
        run("search", "shared", cwd=folder)
    (home / "empty").mkdir()
    refusal = run("forget", ids[0], "--yes", cwd=home / "empty", status=2).stderr
    assert all(str(folder) in refusal for folder in (project, *copies))
    for copy in copies:
        for id_ in ids:
            run("forget", id_, "--yes", "--purge", cwd=copy)
        run("search", "shared", cwd=copy, status=1)
    assert len(ask("search", "shared")) == 2


def test_the_same_words_take_a_key_instead_of_gaining_a_twin(memory):
    first = memory.records.remember("use pnpm").item
    keyed = memory.records.remember("use pnpm", key="pm").item
    assert (keyed.id, keyed.key) == (first.id, "pm")


def test_a_record_knows_its_maker_branch_and_conversation(project):
    world.git(world.git_init(project), "checkout", "-q", "-b", "fix/login")
    with Memory(project, session=LiveSession("pi", "talk-1")) as memory:
        records = memory.for_model().records
        made = [
            records.remember("The cache is per user").item,
            records.decide("Cache in Redis"),
        ]
    for item in made:
        assert (item.author, item.branch, item.agent, item.session) == ("model", "fix/login", "pi", "talk-1")


def test_a_record_is_stale_from_a_change_to_its_file_until_it_is_confirmed_or_corrected(memory, project):
    source = project / "config.py"
    source.write_text("TIMEOUT = 5\n")
    fact = memory.records.remember("The timeout is five seconds", files=["config.py"]).item

    def is_stale():
        [found] = memory.search.find(Query("timeout")).items
        assert found.stale == memory.lookup.item(fact.id).stale
        return found.stale

    source.write_bytes(b"TIMEOUT = 5\r\n")
    assert not is_stale()
    source.write_text("TIMEOUT = 50\n")
    assert is_stale()
    assert memory.records.pin(fact).details["changed_files"] == ["config.py"]
    memory.records.edit(fact, "The timeout is fifty seconds")
    assert not is_stale()
    source.unlink()
    assert is_stale()
    memory.records.confirm(memory.lookup.item(fact.id))
    assert not is_stale()


def test_a_file_is_cited_by_its_place_in_the_project_and_judged_in_the_present_checkout(project, home):
    world.git_init(project)
    (project / "src").mkdir()
    (project / "src/app.py").write_text("one\n")
    world.git(project, "add", "src")
    world.git(project, "commit", "-qm", "Add")
    world.git(project, "worktree", "add", "-q", home / "side", "-b", "side")
    with Memory(project / "src") as memory:
        fact = memory.records.remember("The app prints one", files=["app.py"]).item
    assert list(fact.details["files"]) == ["src/app.py"]

    (home / "side/src/app.py").write_text("other\n")
    with Memory(home / "side") as there, Memory(project) as here:
        assert (there.lookup.item(fact.id).stale, here.lookup.item(fact.id).stale) == (True, False)


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.py", "not a file"), (".", "not a file"), ("../x", "outside")]
)
def test_only_a_file_of_the_project_can_be_cited(memory, home, name, cause):
    (home / "x").write_text("x")
    with pytest.raises(Refused, match=cause):
        memory.records.remember("Something", files=[name])
    assert not memory.backend.workspace.path.exists()


def test_secrets_are_refused_in_every_field_without_an_echo(memory, home):
    records, plans, token = memory.records, memory.plans, github_token()
    fact, plan = records.remember("Deploys are risk-based").item, plans.create("Ship", ["Test"])
    attempts = [
        lambda: records.remember("db password is plum-42"),
        lambda: records.remember("plum-42", key="db_password"),
        lambda: records.remember("Harmless", key=token),
        lambda: records.edit(fact, token),
        lambda: records.tag(fact, [token]),
        lambda: memory.removal.forget(fact, token),
        lambda: records.decide("Use a token", why=token),
        lambda: records.report_progress("done", "Logged in", evidence=token),
        lambda: records.report_progress(token, "Logged in"),
        lambda: plans.create("Log in", [token]),
        lambda: records.set_status(plan.tasks[0], "blocked", token),
        lambda: memory.links.link(fact, plan.item, note=token),
        lambda: memory.links.link(fact, plan.item, relation=token),
    ]
    for attempt in attempts:
        with pytest.raises(Refused, match=r"(?i)secret|password|token") as refusal:
            attempt()
        assert "plum" not in str(refusal.value) and token[4:] not in str(refusal.value)
    for secret in (token, token.lower(), "plum-42"):
        assert world.files_holding(secret, home) == []
    assert records.remember("Fixed in 3f9a1c2e7b4d8a6f0e5c1b2a3d4e5f60718293a4").outcome == "added"


@pytest.mark.parametrize("text", ["", " \n\u3000", "\x1b[31m", "x" * 100_001])
def test_an_empty_or_oversized_text_is_refused(memory, text):
    with pytest.raises(Refused, match=r"empty|limit is 100,000"):
        memory.records.remember(text)


def test_broken_text_is_stored_as_readable_text(memory):
    assert memory.records.remember("half \ud83d a\0pair\r\nend").item.text == "half \ufffd a pair\nend"


@pytest.mark.parametrize("kind", ["fact", "decision"])
def test_an_edit_never_overwrites_one_made_elsewhere(memory, project, kind):
    read = memory.records.create(kind, "Keep tasks in SQLite\nOne writer")
    with Memory(project) as other:
        other.records.pin(read)
        read = memory.records.edit(read, "Keep tasks in SQLite\nTwo writers")
        other.records.edit(read, "Keep tasks in SQLite\nTheir reason")
    with pytest.raises(Conflict):
        memory.records.edit(read, "Keep tasks in SQLite\nOur reason")
    assert memory.lookup.item(read.id).text.endswith("Their reason")


def test_a_record_that_was_forgotten_meanwhile_is_not_changed(memory):
    fact = memory.records.remember("Short-lived").item
    memory.removal.forget(fact)
    with pytest.raises(NotFound, match="removed meanwhile"):
        memory.records.edit(fact, "Changed")


@pytest.mark.parametrize("kind", ["lesson", "gotcha"])
def test_tags_and_pins_reach_the_search(memory, kind):
    item = memory.records.create(kind, "The upload test is flaky")
    assert texts(memory, "tag:ci") == []
    memory.records.pin(memory.records.tag(item, ["#CI, tests", "ci"]))
    [found] = memory.search.find(Query("tag:ci")).items
    assert (found.id, found.tags, found.pinned) == (item.id, ("ci", "tests"), True)


def test_an_ambiguous_prefix_lists_its_candidates(memory):
    for ending in "01":
        memory.backend.table.add("fact", f"Twin {ending}", id="abc" + ending * 13)
    with pytest.raises(Refused, match=r"(?s)More than one.*Twin 0.*Twin 1"):
        memory.lookup.item("ABC")
    assert memory.lookup.item("abc1").text == "Twin 1"


@pytest.mark.parametrize("has_fts5", [True, False])
def test_retrieval_goes_by_key_then_words_then_substring(memory, monkeypatch, has_fts5):
    monkeypatch.setattr("earmark.search.index.has_fts5", lambda: has_fts5)
    memory.records.remember("Use pnpm in this repository", key="packages")
    memory.records.remember("The packages folder holds 100% of the libraries")
    memory.records.remember("明天更新数据库配置")

    def best(text):
        return [item.text for item, _ in memory.records.retrieve(Query(text, "project"))][:1]

    assert best("packages") == ["Use pnpm in this repository"]
    assert best("where are the libraries kept?") == ["The packages folder holds 100% of the libraries"]
    assert best("POSITOR") == ["Use pnpm in this repository"]
    assert best("配置") == ["明天更新数据库配置"]
    assert best("%") == ["The packages folder holds 100% of the libraries"]
    assert best("_") == best("zebra") == best('NOT "') == []


def test_retrieval_takes_a_long_text_of_signs_that_count_twice(memory):
    fact = memory.records.remember("Mood " + "🍐" * 150).item
    found = memory.records.retrieve(Query("🍐" * 140, "project"))
    assert [item.id for item, _ in found] == [fact.id]


@world.ANY_BYTES_IN_NAMES
def test_a_folder_whose_name_is_no_utf8_gets_its_memory(home):
    folder = home / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    world.earmark("remember", "use pnpm", cwd=folder)
    assert "use pnpm" in world.earmark("search", "pnpm", cwd=folder).stdout
