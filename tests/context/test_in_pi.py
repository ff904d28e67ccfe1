"""Injection through the real bridge, with a stand-in for pi."""

from earmark import clock
from support.host import StandIn
from support.world import git, git_init

WEBHOOKS = "Stripe webhooks can arrive twice, so handlers must be idempotent"


def test_500_facts_do_not_bloat_20_prompts(memory):
    services = [f"{a}{b}" for a in ("amber", "birch", "cedar", "delta", "ember") * 2 for b in range(10)]
    facts = (
        "listens on port 8{n:03}",
        "is owned by team {n}",
        "writes its logs to bucket b{n}",
        "needs a restart after a config change",
        "runs its tests with make check",
    )
    with memory.backend.table.writing():
        for n, service in enumerate(services):
            for fact in facts:
                memory.backend.table.add("fact", f"The {service}{'x' * (n // 50)} service {fact.format(n=n)}")
    on_topic = [
        "which port does birch3 listen on?",
        "who owns cedar7?",
        "where are the logs of amber1?",
        "does birch3 use another port?",
        "I changed the config of ember9",
    ]
    off_topic = [
        "thanks",
        "write a haiku about rain",
        "rename this variable",
        "explain closures",
        "make the title bold",
        "what is a monad?",
        "add a test for the parser",
        "fix the typo",
        "run it again",
        "change the button colour",
        "write a function that sorts a list",
        "how do I exit vim?",
        "tell my team I am late",
        "looks good",
        "check the spelling of this paragraph",
    ]
    with StandIn() as pi:
        related = [pi.prompt(prompt) for prompt in on_topic]
        unrelated = [pi.prompt(prompt) for prompt in off_topic]
    assert (
        "birch3 service listens" in related[0]["message"]
        and "cedar7 service is owned" in related[1]["message"]
    )
    assert [told["message"] for told in unrelated] == [""] * 15
    ids = [id_ for told in related for id_ in told["details"].get("recalled", ())]
    assert len(ids) == len(set(ids)) <= 12


def test_the_quiet_line_says_how_many_and_which(memory):
    pinned = memory.records.remember("Use pnpm", pin=True).item
    lesson = memory.records.remember(WEBHOOKS, kind="lesson").item
    with StandIn() as pi:
        line = pi.prompt("stripe webhooks")["line"]
        assert f"briefing of 1 (pinned fact {pinned.short_id})" in line
        assert f"recalled 1 (lesson {lesson.short_id} “Stripe webhooks" in line
        assert pi.prompt("thanks")["line"] == ""


def test_the_briefing_is_fixed_until_compaction_even_across_a_reload(memory):
    plan = memory.plans.create("Move to Postgres", ["Dump", "Load"])
    with StandIn() as pi:
        briefing = pi.prompt("hello")["section"]
        memory.records.remember("Use pnpm", pin=True)
        memory.records.set_status(plan.tasks[0], "done")
        assert pi.prompt("hello")["section"] == briefing
    with StandIn(transcript=pi.transcript, reason="reload") as pi:
        assert pi.prompt("hello")["section"] == briefing
        pi.compact()
        rebuilt = pi.prompt("hello")["section"]
    assert "Dump" in briefing and "Load" in rebuilt and "pnpm" in rebuilt


def test_a_session_resumed_the_next_day_is_briefed_afresh(memory, monkeypatch):
    with StandIn() as pi:
        pi.prompt("hello")
    memory.records.remember("Use pnpm", pin=True)
    tomorrow = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    with StandIn(transcript=pi.transcript, reason="resume") as pi:
        assert "pnpm" in pi.prompt("hello")["section"]


def test_forgetting_a_briefed_record_rebuilds_the_briefing(memory):
    pinned = [memory.records.remember(text, pin=True).item for text in ("Use pnpm", "Tabs, not spaces")]
    with StandIn() as pi:
        assert "pnpm" in pi.prompt("hello")["section"]
        memory.removal.forget(pinned[0])
        section = pi.prompt("hello")["section"]
    assert "pnpm" not in section and "Tabs" in section


def test_a_correction_is_appended_once_and_keeps_the_briefing(memory):
    memory.records.remember("Use yarn", key="packages", pin=True)
    with StandIn() as pi:
        briefing = pi.prompt("hello")["section"]
        memory.records.remember("Use pnpm", key="packages")
        told = pi.prompt("add a footer")
        assert (
            told["section"] == briefing and "corrected fact" in told["message"] and "pnpm" in told["message"]
        )
        assert pi.prompt("add a header")["message"] == ""


def test_a_switch_of_plans_is_appended_once_and_keeps_the_briefing(memory):
    memory.plans.create("Old plan", ["old task"])
    with StandIn() as pi:
        briefing = pi.prompt("hello")["section"]
        pi.command("/plan new New plan\nnew task")
        told = pi.prompt("add a footer")
        assert told["section"] == briefing and "New plan" in told["message"] and "new task" in told["message"]
        assert pi.prompt("add a header")["message"] == ""


def test_a_record_comes_again_only_once_it_has_left_the_context(memory):
    memory.records.remember(WEBHOOKS)
    with StandIn() as pi:
        assert WEBHOOKS in pi.prompt("stripe webhooks")["message"]
        assert pi.prompt("stripe webhooks")["message"] == ""
        pi.compact(first_kept=pi.branch[0]["id"])
        assert pi.prompt("stripe webhooks")["message"] == ""
        pi.compact()
        assert WEBHOOKS in pi.prompt("stripe webhooks")["message"]
        pi.branch.clear()  # /tree, back to the start
        assert WEBHOOKS in pi.prompt("stripe webhooks")["message"]


def test_an_answer_that_came_too_late_is_given_again(memory):
    memory.records.remember(WEBHOOKS)
    with StandIn() as pi:
        pi.call("prompt", text="stripe webhooks")
        assert WEBHOOKS in pi.prompt("stripe webhooks")["message"]


def test_tracked_notes_are_withheld_with_a_word_and_left_unsummarised(memory, project):
    memory.notes.add_scope("A shop for teapots.")
    git(git_init(project), "add", "--force", "pi.md")
    with StandIn() as pi:
        assert pi.prompt("glaze the teapots")["section"] == ""
        assert "earmark trust" in pi.notices()
    assert "glaze" not in (project / "pi.md").read_text()
