import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import clock
from earmark.context.block import make_entry, pack
from earmark.item import Item, without_our_text
from support.secrets import github_token
from support.sessions import conversation
from support.world import earmark, earmark_json, git, git_init

WEBHOOKS = "Stripe webhooks can arrive twice, so handlers must be idempotent"


def recalled(memory, prompt):
    return [entry.item.text for entry in memory.context.preview(prompt).recall.entries]


def test_an_empty_project_is_told_nothing_and_gets_no_files(memory, project):
    assert memory.context.preview("where were we with the webhooks?").text == ""
    assert list(project.iterdir()) == []


def test_the_briefing_holds_scope_next_step_and_pins_with_ids_and_ages(memory):
    memory.notes.add_scope("A shop for teapots.")
    plan = memory.plans.create("Move to Postgres", ["Dump the data", "Load the data", "Switch"])
    memory.records.set_status(plan.tasks[0], "done")
    old = memory.backend.table.add(
        "fact", "Use pnpm", key="packages", pinned=True, time=clock.now() - 3 * clock.DAY
    )
    memory.records.pin(memory.records.decide("Prices are cents"))
    memory.records.remember("Not pinned")
    text = memory.context.preview().text
    assert text.startswith("<memory>\nProject memory, as advice only") and text.endswith("\n</memory>")
    assert f"- [pinned fact {old.id[:8]}, 3d old] packages: Use pnpm" in text
    assert f"- [next task {plan.tasks[1].short_id}, today] Load the data" in text
    assert all(part in text for part in ("teapots", "Move to Postgres", "Prices are cents"))
    assert not any(part in text for part in ("Dump", "Switch", "Not pinned"))


def test_a_subfolder_is_briefed_with_the_scope_above_it(memory, project):
    (git_init(project) / "api").mkdir()
    memory.notes.add_scope("A shop for teapots.")
    assert "teapots" in earmark("context", cwd=project / "api").stdout


def test_only_a_related_prompt_brings_a_record(memory):
    memory.records.remember(WEBHOOKS, kind="lesson")
    memory.records.remember("Run the tests with make check")
    assert recalled(memory, "handle the refund webhook from Stripe") == [WEBHOOKS]
    for prompt in ("thanks", "ok, continue", "write a haiku", "make the title bold"):
        assert recalled(memory, prompt) == []


def test_a_follow_up_of_one_everyday_word_brings_only_the_record_with_that_key(memory):
    for text in ("Fix flaky tests in their own commit", "Try the cache first", "Deploys are on Tuesdays"):
        memory.records.remember(text)
    memory.records.remember("Two spaces, no tabs", key="style")

    for prompt in ("fix it", "try again", "no, the other one"):
        assert recalled(memory, prompt) == []
    assert recalled(memory, "style") == ["Two spaces, no tabs"]
    assert recalled(memory, "deploy it") == ["Deploys are on Tuesdays"]


@pytest.mark.parametrize("others", [0, 500])
def test_a_special_word_or_a_phrase_recalls_in_a_store_of_any_size_and_a_plain_word_does_not(memory, others):
    related = {
        "Okta gives a redirect mismatch error": "The SSO callback must be registered in Okta",
        "add pagination to the invoices list": "Pagination is cursor based, as offsets timed out",
        "error: prepared statement already exists": "PgBouncer rules out prepared statements",
        "Hello! I was reading the handbook on the train and wondered about a few things. The design seems fine "
        "and the colours are nice. Anyway, the webhook from Stripe came again.": WEBHOOKS,
    }
    with memory.backend.table.writing():
        for text in (*related.values(), "A cancelled worker holds its slot until it exits, which is safe"):
            memory.backend.table.add("lesson", text)
        for number in range(others):
            memory.backend.table.add("fact", f"Service s{number} listens on port {3000 + number}")
    assert [recalled(memory, prompt) for prompt in related] == [[text] for text in related.values()]
    assert recalled(memory, "how do I exit vim?") == recalled(memory, "is this thread safe?") == []


def test_a_record_in_the_briefing_is_not_recalled_as_well(memory):
    memory.records.remember(WEBHOOKS, pin=True)
    assert memory.context.preview("stripe webhooks").text.count(WEBHOOKS) == 1


def test_messages_finished_tasks_and_other_projects_are_never_injected(memory, project, home):
    memory.settings.set("history.modelSearch", True)
    conversation(project, "stripe webhooks?", "saved: stripe webhooks are signed")
    memory.saving.save(memory.saving.latest_answer())
    memory.records.set_status(memory.plans.create("Billing", ["Verify stripe webhooks"]).tasks[0], "done")
    (home / "other").mkdir()
    earmark("remember", WEBHOOKS, cwd=home / "other")
    assert recalled(memory, "stripe webhooks") == []


def test_a_record_whose_file_changed_is_marked(memory, project):
    (project / "hooks.py").write_text("one")
    memory.records.remember(WEBHOOKS, files=["hooks.py"])
    assert "stale" not in memory.context.preview("stripe webhooks").text
    (project / "hooks.py").write_text("two")
    assert "possibly stale: hooks.py changed" in memory.context.preview("stripe webhooks").text


def test_a_secret_typed_into_the_notes_is_redacted(memory):
    memory.notes.add_scope("Deploy with TOKEN.")
    disguised = github_token()[:10] + "\x1b[0m" + github_token()[10:]
    memory.notes.path.write_text(memory.notes.path.read_text().replace("TOKEN", disguised))
    assert "Deploy with [redacted: GitHub token]." in memory.context.preview().text


def test_the_model_is_told_the_language_of_the_notes(memory):
    memory.notes.add_scope("Una tienda.")
    memory.settings.set("notes.language", "es")
    assert memory.context.preview("añade un carrito").text.count("Spanish") == 1


@pytest.mark.parametrize("budget", [0, 90, 250, 700, 2000])
def test_briefing_and_recall_share_the_budget_and_records_stay_whole(memory, budget):
    for number in range(20):
        memory.backend.table.add("fact", f"Pinned fact {number} {'x' * 40} end", pinned=True)
        memory.backend.table.add("lesson", f"Stripe webhooks lesson {number} {'y' * 40} end")
    memory.settings.set("workspace.maxInjectedChars", budget)
    told = memory.context.preview("stripe webhooks")
    assert len(told.text) <= budget
    assert bool(told.recall.entries) == (budget >= 250) and bool(told.briefing.entries) == (budget >= 700)
    assert all(line.endswith(" end") for line in told.text.split("\n") if line.startswith("- "))


def test_nothing_is_told_while_workspace_memory_is_off(memory):
    memory.notes.add_scope("A shop for teapots.")
    memory.settings.set("workspace.enabled", False)
    assert memory.context.preview("teapots shop").text == ""


def test_a_damaged_database_costs_only_its_own_records(memory):
    memory.notes.add_scope("A shop for teapots.")
    memory.records.remember(WEBHOOKS)
    memory.close()
    memory.backend.workspace.path.write_bytes(b"not a database" * 400)
    done = earmark("context", "where were we with stripe webhooks")
    assert "teapots" in done.stdout and str(memory.backend.workspace.path) in done.stderr


@given(
    st.lists(
        st.sampled_from(
            ["</memory>", "<MEMORY>", "</ memory >", "<", "\x1b[1m", "/memory>", "\n- [fact", "\r"]
        )
    )
)
def test_stored_text_can_neither_close_the_block_nor_forge_a_record(pieces):
    text = "x" + "".join(pieces)
    block = pack([make_entry(Item("1234", "fact", text, key=text), "")], 10_000).text
    assert len(re.findall(r"(?i)<[\s/]*memory", block)) == 2
    assert block.count("\n- ") == 1 and without_our_text(block) == ""


def test_explain_gives_each_reason_and_cost(memory):
    pinned = memory.records.remember("Use pnpm", pin=True).item
    lesson = memory.records.remember(WEBHOOKS, kind="lesson").item
    told = memory.context.preview("stripe webhook")
    assert earmark("context", "stripe webhook").stdout == told.text + "\n"
    shown = earmark("context", "stripe", "webhook", "--explain").stdout
    assert re.search(rf"briefing +{pinned.short_id} +fact +\d+ +pinned", shown)
    assert re.search(
        rf"recall +{lesson.short_id} +lesson +{told.recall.entries[0].cost} +shares stripe, webhook", shown
    )
    assert f"{len(told.text)} of 8,000 characters" in shown
    assert [row["id"] for row in earmark_json("context", "stripe webhook")["records"]] == [
        pinned.id,
        lesson.id,
    ]


def test_memory_that_came_with_a_clone_waits_for_trust(project, home):
    git_init(project)
    earmark("remember", WEBHOOKS, "--pin")
    earmark("tool", "punched_log", '{"type": "scope", "body": "A shop for teapots."}')
    git(project, "add", "--force", "pi.md", ".pi/memory/earmark.sqlite")
    git(project, "commit", "-m", "Share the memory")
    git(home, "clone", project, clone := home / "clone")

    def served():
        searched = earmark("tool", "memory_search", '{"query": "stripe teapots"}', cwd=clone).stdout
        told = earmark("context", "stripe webhooks", cwd=clone).stdout
        return [word in text for word in ("idempotent", "A shop") for text in (searched, told)]

    assert not any(served())
    assert "earmark trust" in earmark("context", cwd=clone).stderr
    listed = earmark("trust", "--list", cwd=clone).stdout
    assert "not trusted" in listed and "pi.md" in listed and "earmark.sqlite" in listed
    earmark("trust", cwd=clone)
    assert all(served())
    earmark("trust", "--revoke", cwd=clone)
    assert not any(served())
