"""Every change can be undone, and an undo spares what someone else did meanwhile."""

import pytest

from earmark.kinds import KINDS
from earmark.search.query import Query
from earmark_tui.keys.table import GROUPS
from earmark_tui.state.dialogs import ConfirmDialog, MenuDialog, PromptDialog
from earmark_tui.state.editor import Editor
from earmark_tui.state.side_lists import LinkTarget

# These groups only choose what is shown, and would lead away from the row that is being tried.
ACTIONS = [action for name in GROUPS if name not in ("Narrow the list", "Move") for action in GROUPS[name]]
# The one change that is for good, undo itself, and what leaves the screen.
NOT_TRIED = ("erase", "undo", "resume", "back", "walk-back")
# Where the keys are tried: a view, a query, the keys that lead on, and actions that must change something.
PLACES = {
    "message": ("history", "nfs", [], "save remember link delete hide"),
    "saved": ("saved", "", [], "delete"),
    "fact": ("memory", "walrus", [], "add edit external-editor tag pin confirm delete"),
    "decision": ("memory", "sqlite", [], "edit tag pin link delete"),
    "plan": ("tasks", "", [], "add tick activate cancel delete"),
    "task": ("tasks", "", ["down", "down"], "tick activate block cancel move-up move-down"),
    "todo": ("tasks", "", ["end", "up"], "edit tick move-up move-down delete"),
    "marked": ("memory", "", ["alt+*"], "tag pin delete"),
    "trash": ("all", "", ["alt+z"], "restore"),
    "versions": ("memory", "walrus", ["alt+h", "end"], "restore-version"),
    "links": ("memory", "walrus", ["alt+l", "end"], "unlink"),
}


def everything(memory):
    """All that a person can see of the stores, in the order that they show it."""
    items = memory.search.find(Query(scope="all", kinds=KINDS, limit=1000)).items
    return {
        "items": {(i.id, i.kind, i.text, i.status, i.key, i.tags, i.pinned, i.stale) for i in items},
        "plans": [(plan.title, [task.text for task in plan.tasks]) for plan in memory.plans.listed()],
        "todos": [todo.text for todo in memory.notes.todos()],
        "links": {link.id for link in memory.links.listed()},
        "files": {path: path.read_bytes() for path in memory.cwd.glob("[!.]*.*") if path.name != "pi.md"},
    }


@pytest.fixture
def filled(memory, talk, project):
    (project / "zoo.txt").write_text("one")
    memory.records.remember("The walrus is grey", key="colour")
    fact = memory.records.remember("The walrus is blue", key="colour", files=["zoo.txt"]).item
    (project / "zoo.txt").write_text("two")
    memory.links.link(fact, memory.records.create("decision", "Use SQLite\nIt is one file."))
    memory.plans.create("Ship it", ["Tag", "Build", "Announce"])
    for text in ("Sweep", "Dust", "Mop"):
        memory.records.create("todo", text)
    memory.saving.save(memory.saving.latest_answer())
    memory.removal.forget(memory.records.create("gotcha", "Otters bite"))


def agree_to_all(ui, below):
    """Types something wherever text is asked for, and says yes to every question."""
    while ui.picker.screen is not below and not ui.picker.finished:
        screen = ui.picker.screen
        if isinstance(screen, Editor | PromptDialog):
            ui.paste(" changed")
            ui.press("ctrl+s" if isinstance(screen, Editor) else "enter")
        elif isinstance(screen, ConfirmDialog):
            ui.press("y")
        elif isinstance(screen, LinkTarget | MenuDialog):
            ui.press("enter")
        if ui.picker.screen is screen:
            return


@pytest.mark.parametrize("place", PLACES)
def test_whatever_a_key_changes_one_undo_takes_back(opened, filled, memory, program, monkeypatch, place):
    program("append", 'echo more >> "$1"')
    monkeypatch.setenv("EDITOR", "append")
    view, query, keys, expected = PLACES[place]
    before, changing = everything(memory), set()
    ui = opened(view=view, query=query, columns=60, rows=12).press(*keys)
    picker, start = ui.picker, ui.picker.screen
    for action in ACTIONS:
        if action.name in NOT_TRIED or not action.when(picker):
            continue
        selected, marked = start.index, dict(picker.marked)
        key = action.keys.split()[0]
        ui.press(*(["ctrl+x", key] if len(key) == 1 else [key]))
        if action.name not in ("more", "help"):
            agree_to_all(ui, start)
        picker.finished, picker.screens = False, [*dict.fromkeys([picker.screens[0], start])]
        if everything(memory) != before:
            changing.add(action.name)
            ui.press("ctrl+z")
            assert everything(memory) == before, action.name
        picker.marked = marked
        start.select(selected)
    assert changing >= set(expected.split())


def test_several_changes_are_undone_in_turn(opened, memory, project):
    ui = opened().press("alt+a", "tab", "tab").type("Use SQLite").press("ctrl+s")
    ui.press("alt+e").type(" 3\nIt is one file.").press("ctrl+s")
    ui.press("alt+p")
    ui.press("ctrl+z")
    assert [(item.text, item.pinned) for item in memory.notes.items()] == [
        ("Use SQLite 3\n\nIt is one file.", False)
    ]
    ui.press("ctrl+z")
    assert ui.listed == ["Use SQLite"]
    ui.press("ctrl+z")
    assert "SQLite" not in (project / "pi.md").read_text()
    assert [item.text for item in memory.removal.trash()] == ["Use SQLite"]


@pytest.mark.parametrize("kind", ["fact", "decision", "todo"])
@pytest.mark.parametrize("edits", [0, 1])
def test_an_undo_spares_a_text_that_someone_changed_meanwhile(opened, memory, kind, edits):
    ui = opened().press("alt+a")
    ui.picker.screen.kind = kind
    ui.type("Use npm").press("ctrl+s")
    for _ in range(edits):
        ui.press("alt+e").type(" ci").press("ctrl+s")
    memory.records.edit(ui.picker.screen.current, "Use pnpm")
    ui.press("ctrl+z")
    assert ui.listed == ["Use pnpm"]
    assert "Not undone" in ui.screen


def test_an_undo_keeps_another_change_to_the_same_record(opened, memory):
    fact = memory.records.remember("Use npm").item
    ui = opened().press("alt+p")
    memory.records.edit(fact, "Use pnpm")
    ui.press("ctrl+z")
    now = memory.lookup.item(fact.id)
    assert (now.text, now.pinned) == ("Use pnpm", False)


def test_undoing_a_restore_leaves_the_note_that_it_had_joined(opened, memory):
    memory.removal.forget(memory.records.create("note", "Old thought"))
    newer = memory.records.create("note", "New thought")
    ui = opened().press("alt+z", "r")
    assert "Old thought" in memory.notes.item(newer.id).text
    ui.press("ctrl+z")
    assert [item.text for item in memory.notes.items()] == [newer.text]


def test_a_todo_is_added_and_ticked_back_while_the_database_is_off(opened, memory, project):
    memory.configure("workspace.enabled", False)
    ui = opened(view="tasks").press("alt+a").type("Sweep\nDust").press("ctrl+s")
    ui.press("up", "alt+x")
    with open(project / "pi.md", "a") as notes:
        notes.write("\n## Mine\nTyped by hand\n")
    ui.press("ctrl+z")
    assert [(todo.text, todo.status) for todo in memory.notes.todos()] == [
        ("Sweep", "open"),
        ("Dust", "open"),
    ]
    ui.press("ctrl+z")
    assert [item.text for item in memory.notes.items()] == ["Mine\n\nTyped by hand"]


def test_a_new_plan_stays_once_someone_has_given_it_a_task(opened, memory):
    ui = opened().press("alt+a", "shift+tab").type("Ship it").press("ctrl+s")
    memory.plans.add_tasks(["Tag"])
    ui.press("ctrl+z")
    assert [task.text for task in memory.plans.active().tasks] == ["Tag"]


def test_closing_an_unfinished_plan_asks_and_its_undo_leaves_a_newer_plan_active(opened, memory):
    memory.plans.create("Ship it", ["Tag"])
    ui = opened(view="tasks").press("alt+x")
    assert memory.plans.active().title == "Ship it"
    assert "Tasks not done: 1" in ui.screen
    ui.press("y")
    memory.plans.create("Rest")
    ui.press("ctrl+z")
    assert [(plan.title, plan.item.status) for plan in memory.plans.listed()] == [
        ("Rest", "active"),
        ("Ship it", "open"),
    ]


def test_a_version_is_restored_from_the_history(opened, memory):
    memory.records.remember("Use npm", key="tool")
    memory.records.remember("Use pnpm", key="tool")
    ui = opened().press("alt+h", "end", "r")
    assert memory.lookup.item("tool").text == ui.selected == "Use npm"


def test_a_purge_says_that_it_cannot_be_undone_and_is_not(opened, memory):
    memory.records.remember("The walrus is blue")
    ui = opened().press("ctrl+d", "y", "alt+z", "ctrl+d")
    assert "cannot be undone" in ui.screen
    ui.press("y", "escape", "ctrl+z")
    assert ui.listed == []
    assert "Nothing to undo" in ui.screen


def test_a_prompt_keeps_its_text_through_escape_and_through_a_failure(opened, memory):
    memory.records.remember("Use npm")
    ui = opened().press("alt+t").type("build").press("escape")
    assert "Discard your changes?" in ui.screen
    ui.press("n").paste("x" * 300)
    ui.press("enter")
    assert ui.picker.screen.field.text.startswith("buildx")
    ui.press("escape", "y")
    assert ui.picker.screen.current.tags == ()
