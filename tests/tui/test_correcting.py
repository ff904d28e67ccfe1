"""Making records, correcting them, tasks, links, and what the agent sees."""

import pytest

from earmark.search.query import Query
from support.secrets import github_token


def stored(memory, *kinds):
    return memory.search.find(Query(kinds=kinds)).items


@pytest.mark.parametrize(("tabs", "kind"), list(enumerate(["fact", "lesson", "decision", "gotcha", "todo"])))
def test_a_message_becomes_memory_that_links_back_to_it(opened, talk, memory, tabs, kind):
    opened().press("ctrl+r", *["tab"] * tabs, "ctrl+a", *["delete"] * 6, *"WAL", "ctrl+s")
    [made] = stored(memory, kind)
    assert made.text == "WAL needs shared memory."
    assert [node.item.text for node in memory.links.tree(made).root.children] == [
        "No, it needs shared memory."
    ]


def test_only_the_chosen_passage_is_offered(opened, talk, memory):
    opened().type("writers").press("enter", "[", "ctrl+r", "ctrl+s")
    assert stored(memory, "fact")[0].text == "sqlite3 tasks.db .backup"


def test_a_refused_text_stays_in_the_editor(opened, memory):
    ui = opened().press("alt+a")
    ui.paste(f"token {github_token()}")
    assert "secret" in ui.press("ctrl+s").screen.lower() and stored(memory) == []
    assert ui.press("ctrl+w").type("is in the vault").press("ctrl+s").selected == "token is in the vault"


def test_leaving_the_editor_asks_before_dropping_changes(opened):
    ui = opened().press("alt+a").type("half a thought").press("escape")
    assert "Discard your changes?" in ui.screen
    assert "half a thought" in ui.press("n").screen
    assert ui.press("escape", "y").listed == []


def test_editing_an_entry_keeps_it_selected_though_its_id_changes(opened, memory, project):
    for title in ("First trap", "Second trap"):
        memory.records.create("gotcha", title)
    ui = opened().press("down", "enter")
    title = ui.selected
    ui.press("e").type(" too").press("ctrl+s")
    assert ui.selected == ui.press("escape").selected == f"{title} too"
    assert f"{title} too" in (project / "pi.md").read_text()


def test_an_edit_never_overwrites_a_change_made_elsewhere_unseen(opened, memory):
    fact = memory.records.remember("Use npm").item
    ui = opened().press("alt+e").type(" ci")
    memory.records.edit(fact, "Use pnpm")
    assert "changed elsewhere" in ui.press("ctrl+s", "enter").screen
    assert "Use pnpm" in ui.press("enter").screen
    assert "Use npm ci" in ui.press("n").screen and stored(memory)[0].text == "Use pnpm"
    ui.press("ctrl+s").press("y")
    assert stored(memory)[0].text == "Use npm ci"


def test_a_record_is_edited_in_the_users_editor(opened, memory, program, monkeypatch):
    memory.records.remember("Use npm")
    program("change", r"""printf '\357\273\277Use pnpm\r\nalways\r\n' > "$1" """)
    program("abort", 'echo lost > "$1"; exit 1')
    monkeypatch.setenv("EDITOR", "abort")
    ui = opened()
    assert "$EDITOR ended with status 1" in ui.press("alt+E").screen and ui.listed == ["Use npm"]
    monkeypatch.setenv("EDITOR", "change")
    ui.press("alt+E")
    assert stored(memory)[0].text == "Use pnpm\nalways"


def test_tags_pins_and_history(opened, memory):
    memory.records.remember("Use npm", key="tool", tags=["js"])
    memory.records.remember("Use pnpm", key="tool")
    ui = opened().press("alt+t").type("#build, ci\n").press("alt+p")
    [fact] = stored(memory)
    assert set(fact.tags) == {"js", "build", "ci"} and fact.pinned and "◆ pinned" in ui.screen
    assert ui.press("alt+h").listed == ["Use pnpm", "Use pnpm", "Use pnpm", "Use npm"]
    assert not ui.press("ctrl+d", "e").picker.screen.is_dialog and "superseded" in ui.screen


def test_tagging_several_keeps_the_tags_that_they_do_not_share(opened, memory):
    memory.records.remember("Use npm", tags=["js", "old"])
    memory.records.remember("Deploy on Fridays", tags=["ops", "old"])
    opened().press("alt+*", "alt+t", "ctrl+u").type("new\n")
    assert sorted(sorted(item.tags) for item in stored(memory)) == [["js", "new"], ["new", "ops"]]


def test_a_stale_record_says_why_until_it_is_confirmed(opened, memory, project):
    (project / "schema.sql").write_text("one")
    memory.records.remember("The schema has one table", files=["schema.sql"])
    (project / "schema.sql").write_text("one and two")
    ui = opened()
    assert "Possibly stale: schema.sql changed." in ui.screen
    assert "stale" not in ui.press("alt+o").screen


def test_tasks_are_ticked_blocked_cancelled_started_and_reordered(opened, memory):
    memory.plans.create("Ship it", ["Tag", "Build", "Test", "Announce"])
    ui = opened(view="tasks")
    assert ui.listed == ["Ship it", "Tag", "Build", "Test", "Announce"] and "0/4" in ui.screen
    ui.press("down", "alt+x", "down", "alt+!").type("no runner\n")
    assert "blocked · no runner" in ui.screen
    ui.press("down", "alt+-", "down", "alt+A", "alt+K", "alt+K")
    assert [(task.text, task.status) for task in memory.plans.active().tasks] == [
        *(("Tag", "done"), ("Announce", "in_progress"), ("Build", "blocked"), ("Test", "cancelled"))
    ]
    assert ui.selected == "Announce" and "1/3" in ui.screen
    assert "0/3" in ui.press("up", "alt+x").screen


def test_plans_are_activated_and_take_new_tasks(opened, memory):
    memory.plans.create("Older plan")
    memory.plans.create("Newer plan")
    ui = opened(view="tasks").press("down", "alt+a").type("A first step").press("ctrl+s")
    assert ui.listed == ["Newer plan", "Older plan", "A first step"] and ui.selected == "A first step"
    assert ui.press("up", "alt+A").listed[0] == ui.selected == memory.plans.active().title == "Older plan"


def test_todos_are_added_reordered_and_ticked_in_the_notes(opened, project):
    ui = opened(view="tasks")
    for text in ("Sweep", "Dust"):
        ui.press("alt+a").type(text).press("ctrl+s")
    first, second = ui.listed[1:]
    assert ui.press("end", "alt+K").listed == ["TODOs", second, first] and ui.selected == second
    assert "1/2" in ui.press("alt+x").screen and f"[x] {second}" in (project / "pi.md").read_text()


def test_links_are_made_drawn_walked_exported_and_removed(opened, memory):
    a, b, c = (
        memory.records.remember(text).item for text in ("Apples keep", "Bananas ripen", "Cherries stain")
    )
    memory.links.link(b, c, "supports")
    ui = opened(query="apples").press("alt+L").type("banan").press("enter", "down", "enter", "alt+l")
    assert "└─ depends on →  fact Bananas ripen" in ui.screen and "   └─ supports →" in ui.screen
    assert ui.press("end", "right").listed == [c.text, b.text, a.text] and "← supports" in ui.screen
    assert ui.press("left", "U").listed == [a.text, b.text]
    assert len(ui.press("u").listed) == 3
    assert '-->|"depends_on"| n1' in ui.press("M").screen
    assert ui.press("enter").quote.startswith("```mermaid\nflowchart LR\n")


def test_what_the_agent_sees_is_exact_and_can_be_corrected_there(opened, memory):
    memory.records.remember("Answer in British English", pin=True)
    memory.records.remember("The upload test is flaky because the temp dir is shared", kind="lesson")
    prompt = "why is the upload test flaky?"
    ui = opened().press("alt+w").type(prompt)
    told = memory.context.preview(prompt)
    assert ui.picker.screen.current.text == told.text and f"{len(told.text)} of 8,000 characters" in ui.screen
    assert [row.relation for row in ui.picker.screen.rows[1:]] == ["briefing", "recall"]
    assert told.recall.entries[0].reason in ui.press("end").screen
    assert [row.relation for row in ui.press("alt+p").picker.screen.rows[1:]] == ["briefing", "briefing"]
    ui.press("ctrl+d", "y")
    assert "upload" not in memory.context.preview(prompt).text


def test_what_the_agent_sees_lists_what_a_tool_call_would_bring(opened, memory, project):
    (project / "money.py").write_text("CENTS = 100\n")
    memory.records.remember("Amounts are whole cents", files=["money.py"])
    ui = opened().press("alt+w")
    assert [row.relation for row in ui.picker.screen.rows] == ["at a tool call"]
    assert "when money.py is read" in ui.screen


def test_a_near_duplicate_is_not_called_stored_and_can_replace_the_record(opened, memory):
    memory.records.remember("Deploy staging from the release branch")
    ui = opened().press("alt+a").type(text := "deploy staging from the release branch.")
    assert "Nearly the same" in ui.press("ctrl+s").screen and "Stored" not in ui.screen
    assert text in ui.press("n").screen and stored(memory)[0].text != text
    ui.press("tab", "ctrl+s").press("y")
    assert [(item.kind, item.text) for item in stored(memory)] == [("lesson", text)]
