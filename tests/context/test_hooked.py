"""Sessions of other agents, in which each event meets a new Memory, as it would a new process."""

from earmark import clock
from earmark.history.model import LiveSession
from earmark.memory import Memory
from support.sessions import START, conversation

WEBHOOKS = "Stripe webhooks can arrive twice, so handlers must be idempotent"


def hook(event, *arguments, session="one", transcript=None, limit=10_000, weigh=len):
    with Memory(session=LiveSession("pi", session, file=transcript)) as memory:
        hooked = memory.hook_session(limit, weigh)
        return getattr(hooked, event)(*arguments)


def test_nothing_is_told_twice_until_compaction(memory):
    memory.records.remember("Use pnpm", pin=True)
    memory.records.remember(WEBHOOKS)
    assert "pnpm" in hook("start", "startup")
    told = hook("prompt", "use pnpm for the stripe webhooks")
    assert WEBHOOKS in told and "pnpm" not in told
    assert hook("start", "resume") == hook("prompt", "stripe webhooks") == ""
    assert WEBHOOKS in hook("prompt", "stripe webhooks", session="two")
    hook("compacted")
    told = hook("prompt", "stripe webhooks")
    assert WEBHOOKS in told and "pnpm" in told


def test_a_forgotten_record_of_the_briefing_is_withdrawn_once(memory):
    fact = memory.records.remember("Use pnpm", pin=True).item
    hook("start", "startup")
    memory.removal.forget(fact)
    assert f"[withdrawn {fact.short_id}]" in hook("prompt", "add a footer")
    assert hook("prompt", "add a header") == ""


def test_an_agents_limit_holds_in_its_own_units(memory):
    for number in range(30):
        memory.backend.table.add("fact", f"{number} {'配置' * 20} stripe webhooks", pinned=True)

    def size(text):
        return len(text.encode())

    assert 700 < size(hook("start", "startup", limit=1000, weigh=size)) <= 1000
    assert 700 < size(hook("prompt", "stripe webhooks", session="unbriefed", limit=1000, weigh=size)) <= 1000


def test_damaged_state_only_repeats_the_briefing(memory, paths):
    memory.records.remember("Use pnpm", pin=True)
    hook("start", "startup")
    [state] = (paths.cache / "told").iterdir()
    assert b"pnpm" not in state.read_bytes()
    state.write_text('{"version": 1, "heard": [3]}')
    assert "pnpm" in hook("prompt", "hello")


def test_the_next_session_gets_the_handoff_whether_or_not_this_one_ended(project):
    for goal, ends, time in (
        ("Tune the cache", True, START - clock.HOUR),
        ("Migrate the orders", False, START),
    ):
        session = conversation(project, goal, "Half done.", time=time)
        hook("prompt", goal, session=session.id, transcript=str(session.path))
        if ends:
            hook("end", session=session.id, transcript=str(session.path))
        assert f"Goal: {goal}" in hook("prompt", "continue", session=f"after {goal}")
