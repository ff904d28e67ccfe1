"""The notes in real pi, with a scripted model."""

from support.notes import TIDY, read_as_original
from support.pi import RealPi


def test_the_model_calls_each_tool_and_a_client_runs_each_command(tidy):
    calls = [
        ("punched_log", {"type": "decision", "title": "No cash", "body": "coins sink"}),
        ("punched_todo", {"action": "toggle", "id": 1}),
        ("punched_session", {"action": "checkpoint", "title": "Payments", "summary": "Cards only."}),
        ("punched_recall", {}),
    ]
    with RealPi() as pi:
        rpc = pi.rpc()
        assert "Español" in rpc.command("/punched lang es") + rpc.command("/punched-memory status")
        for name, arguments in calls:
            pi.model.will_call(name, **arguments)
        pi.model.will_say("Hecho.")
        rpc.prompt("Apunta lo de los pagos.")
        assert "Write project notes in Spanish." in str(pi.model.requests[0]["messages"])
        assert "**Why:** coins sink" in pi.model.texts("tool")[-1]

        rpc.command("/punched language en")
        assert "Noted" in rpc.command("/punched log by hand")
        assert "/punched log" in rpc.command("/punched help")
        assert str(tidy) in rpc.command("/punched", "path")
        assert "Saved in" in rpc.command("/punched config", "Banner", "Save")
        rpc.command("/punched recall", "timetable")
        assert rpc.seen("set_editor_text")[-1]["text"].startswith("## 🪡 Session 0190aaaa-111")
        rpc.command("/punched last")
        assert len(rpc.seen("set_editor_text")) == 2
        assert "Done: print boarding passes" in rpc.command("/punched todos", "boarding", None)
        assert "not be offered" in rpc.command("/punched never")
        assert "Nothing was deleted" in rpc.command("/punched forget", False)
        rpc.quit()
    read = read_as_original(tidy.read_text())
    assert read.decisions[0].title == "No cash" and ("x", "price bicycles") in read.todos
    assert not read.sessions[1].is_open and read.sessions[1].lists["Notes"][0] == "- by hand"
    assert "**Summary:**\nCards only.\n" in tidy.read_text()


def test_the_menu_puts_a_session_into_the_draft_of_pis_terminal(tidy):
    with RealPi() as pi:
        tui = pi.tui()
        tui.wait_for("(on)")
        tui.wait(lambda: b"Open TODOs: 2/3" in tui.raw, "the banner")
        pi.model.will_call("punched_log", type="task", body="buy a horn")
        pi.model.will_say("Added.")
        tui.submit("We need a horn.")
        tui.wait_for("New TODO: buy a horn", "Added.")
        tui.submit("/punched sessions")
        tui.wait_for("keep the harbour codes")
        tui.press("end", "enter")
        tui.wait_for("[paste #1")
        assert len(pi.model.requests) == 2
        pi.model.will_say("I see.")
        tui.press("enter")
        tui.wait_for("I see.")
        assert "### Open questions\n- Are dogs passengers?" in pi.model.texts("user")[-1]
        tui.submit("/punched forget")
        tui.wait_for("Its archive, backups")
        tui.press("enter")
        tui.wait_for("Nothing was deleted")
        tui.submit("/punched forget")
        tui.wait_for("→ No")
        tui.press("down", "enter")
        tui.wait_for("Deleted")
        tui.quit()
    assert not tidy.exists()


def test_print_mode_leaves_the_file_to_punched_memory(tidy):
    original = 'export default (pi) => pi.registerCommand("punched-memory", { handler: async () => {} });'
    with RealPi() as pi:
        pi.add_extension("punched-memory", original)
        pi.model.will_say("Hello.")
        assert pi.print("Hi").stdout == "Hello.\n"
        assert "punched_log" not in pi.model.tool_names()
    assert tidy.read_text() == TIDY
