"""pi under Bun, which its standalone binary is built with."""

from support.doors import ask, run
from support.pi import RealPi


def test_the_briefing_the_picker_and_the_handoff_work():
    run("remember", "Tabs are four spaces wide.", "--pin")
    with RealPi(under_bun=True) as pi:
        tui = pi.tui()
        tui.type("Reformat the parser: \x1brtabs")
        tui.wait_for("Search: tabs", "four spaces")
        tui.press("alt+enter")
        tui.wait_for("<recalled_memory")
        tui.press("enter")
        tui.wait_for("OK")
        tui.quit()

        assert "four spaces" in pi.model.texts("system")[0]
        assert pi.model.texts("user")[0].startswith("Reformat the parser: <recalled_memory")
        assert tui.is_sound()
    [handoff] = ask("search", "", "--kind", "handoff")
    assert "Reformat the parser" in handoff["text"]
