"""A record from an unmerged branch names it, and of two that conflict the older is marked."""

import pytest

from earmark import undo
from earmark.memory import Memory
from earmark.present import describe
from earmark.search.query import Query
from earmark.stores.workspace.conflicts import Statements
from support import world
from support.doors import ask, run
from support.projects import remember

TEXT = "Run make fast to build the walrus"
NAMED = "from unmerged branch try-x"


def states(folder):
    with Memory(folder) as memory:
        return {item.text: describe.states(item) for item in memory.search.find(Query("", "project")).items}


def commit(folder):
    world.git(folder, "commit", "--allow-empty", "-m", f"Work in {folder.name}")


@pytest.fixture
def tree(project, home):
    world.git_init(project)
    world.git(project, "worktree", "add", "-b", "try-x", home / "try")
    commit(home / "try")
    return home / "try"


def test_the_branch_is_named_wherever_the_record_is_shown_or_told(tree):
    item = remember(tree, TEXT, key="build")
    run("decision", "add", "The walrus is built fast", cwd=tree)

    assert NAMED in run("context", "how do I run make?").stdout
    assert run("search", "walrus").stdout.count(NAMED) == 2
    assert NAMED in run("tool", "memory_search", '{"query": "make"}').stdout
    assert NAMED in run("quote", item.id).stdout
    assert ask("show", "build")["details"]["unmerged_branch"] == "try-x"
    assert states(tree)[TEXT] == []


def test_it_is_named_until_the_merge_and_the_trunk_never_is(tree, project):
    remember(tree, TEXT)
    remember(project, "The trunk holds")
    commit(project)
    assert states(tree)["The trunk holds"] == []
    assert states(project)[TEXT] == [NAMED]

    world.git(project, "merge", "--no-edit", "try-x")

    assert states(project)[TEXT] == []


@pytest.mark.parametrize("key", [None, "build"])
def test_what_is_said_on_both_branches_holds_on_both(tree, project, key):
    for folder in (tree, project, tree):
        remember(folder, TEXT, key=key)

    assert states(project) == {TEXT: []}


def test_confirming_makes_it_this_branchs(tree, project):
    item = remember(tree, TEXT)

    run("record", "confirm", item.id)

    assert states(project) == {TEXT: []}


def test_a_record_of_an_unmerged_branch_outdates_only_there(tree, project):
    remember(project, "Install with npm")
    newer = remember(tree, "Install with pnpm")

    assert states(project)["Install with npm"] == []
    assert states(tree)["Install with npm"] == [f"possibly outdated by {newer.short_id}"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Install packages with npm", "install packages with `pnpm`."),
        ("The API listens on port 8080", "The API listens on port 9090"),
        ("The timeout is 30 seconds", "The timeout is 60 seconds"),
        ("Use black for formatting", "Use ruff for formatting"),
        ("Run yarn install first", "Run bun install first"),
        ("Format with black", "Format with ruff"),
        ("The site is hosted on Vercel", "The site is hosted on Netlify"),
        ("The default branch is trunk", "The default branch is develop"),
        ("The config is in app.toml", "The config is in conf/app.toml"),
        ("Always squash commits", "Never squash commits"),
        ("The cache is shared", "The cache is not shared"),
        ("Use mocks in tests", "Do not use mocks in tests"),
    ],
)
def test_statements_that_exclude_each_other_conflict(one, other):
    statements = Statements([("one", one), ("other", other)])

    assert (statements.conflicting(one), statements.conflicting(other)) == (["other"], ["one"])


@pytest.mark.parametrize(
    "texts",
    [
        ("The app uses React", "The app uses Redis"),
        ("Staging is down", "Production is down"),
        ("The API is public", "The API is versioned"),
        ("Tests are slow", "Tests are flaky"),
        ("Docs are in English", "Docs are in Markdown"),
        ("Config is in config.toml", "Config is in TOML"),
        ("The worker talks to Redis", "The worker talks to Kafka"),
        ("The app runs on iOS", "The app runs on Android"),
        ("The build fails on Node 18", "The build fails on Node 20"),
        ("The adapter supports postgres", "The adapter supports mysql"),
        ("Service 1 is written in Go", "Service 2 is written in Go"),
        ("Never push to staging", "Never push to production"),
        ("Use pytest for tests", "Use pytest for benchmarks"),
        ("Run tests with pytest", "Run lint with ruff"),
        ("Install with npm", "Install with npm."),
        tuple(f"It is translated to {language}" for language in ("French", "German", "Greek", "Thai")),
        tuple(f"Deploy to {region}" for region in ("Paris", "Tokyo", "Ohio", "Sydney")),
    ],
)
def test_statements_that_can_all_hold_do_not_conflict(texts):
    statements = Statements((text, text) for text in texts)

    assert [statements.conflicting(text) for text in texts] == [[]] * len(texts)


@pytest.mark.parametrize("is_global", [False, True])
def test_the_older_is_marked_until_the_newer_goes_or_it_is_said_again(memory, project, is_global):
    older = remember(project, "Install with npm", is_global=is_global)
    newer = remember(project, "Install with pnpm", is_global=is_global)
    told = memory.context.preview("how do I install with npm or pnpm?").text
    assert f"possibly outdated by {newer.short_id}, today] Install with npm" in told
    assert told.count("outdated") == 1

    memory.removal.forget(newer)
    assert "outdated_by" not in memory.lookup.item(older.id).details

    memory.removal.restore(newer)
    remember(project, "Install with npm", is_global=is_global)
    assert memory.lookup.item(newer.id).details["outdated_by"] == older.id


def test_two_keys_mean_two_things_unless_a_merge_has_parted_them(project, home):
    remember(project, "Written in Go", key="api")
    remember(project, "Written in Elm", key="ui")
    assert states(project) == {"Written in Go": [], "Written in Elm": []}

    newer = remember(world.git_init(home / "copy"), "A Rust service", key="api")
    run("import", "-", stdin=run("export", cwd=home / "copy").stdout)

    assert states(project)["Written in Go"] == [f"possibly outdated by {newer.short_id}"]


def test_the_inbox_drops_the_older_or_keeps_both_unmarked(memory, project):
    remember(project, "Install with npm")
    remember(project, "Install with pnpm")
    assert 'The newer says: "Install with pnpm"' in run("inbox").stdout
    [suggestion], steps = memory.inbox.suggestions(), []

    with undo.recording(steps):
        memory.inbox.accept(suggestion)
    assert list(states(project)) == ["Install with pnpm"]

    undo.take_back(steps)
    memory.inbox.reject(suggestion)
    assert states(project) == {"Install with npm": [], "Install with pnpm": []}
    assert memory.inbox.suggestions() == []
