"""Real pi in print and RPC mode: it works with earmark, and it works whatever is wrong with earmark."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from earmark import clock
from earmark_agent.connect.program import earmark_command
from support.doors import ask, run
from support.pi import RealPi
from support.processes import earmark_processes
from support.sessions import conversation
from support.world import files_holding, node_program, wait_until

ORIGINALS = """
export default function (pi) {
	pi.registerCommand("recall", { handler: async (_text, ctx) => ctx.ui.notify("the original") });
	const parameters = { type: "object", properties: {} };
	const execute = async () => ({ content: [{ type: "text", text: "the original tool" }], details: {} });
	pi.registerTool({ name: "memory_search", label: "search", description: "Theirs.", parameters, execute });
	pi.on("before_agent_start", () => ({ systemPrompt: "Only this." }));
}
"""


@pytest.fixture
def pi():
    with RealPi() as installed:
        yield installed


def test_a_message_saved_over_rpc_is_quoted_in_the_next_session_and_reaches_the_model(pi):
    pi.model.will_say("Use WAL\u2028& a busy timeout.")
    rpc = pi.rpc("--no-session")
    rpc.prompt("Which journal mode?")
    rpc.command("/recall", "Save a message", "assistant", "Close")
    rpc.request("new_session")
    rpc.command("/recall", "Recall a saved", "Current cwd", "WAL", "Quote into draft")
    assert len(pi.model.requests) == 1

    [draft] = rpc.seen("set_editor_text")
    rpc.prompt(f"{draft['text']}Why?")
    [asked] = pi.model.texts("user")
    assert asked.startswith('<recalled_message role="assistant"')
    assert "Use WAL\n&amp; a busy timeout.\n</recalled_message>" in asked
    assert pi.session_files() == []

    rpc.send("prompt", message="/recall")
    rpc.wait(lambda event: event.get("method") == "select", answering=False)
    rpc.quit()
    wait_until(lambda: not earmark_processes(), lambda: f"left behind: {earmark_processes()}")


def test_print_mode_runs_tools_and_commands_and_refuses_the_picker(pi, home):
    pi.model.will_call("memory_remember", text="Releases are cut from the stable branch.")
    pi.model.will_say("Noted, about releases.")
    done = pi.print("--session-dir", home / "elsewhere", "Remember it.", "/earmark status", "/recall")

    assert "Saved: 0 of 200 messages" in done.stdout
    assert "not available in print mode" in done.stderr
    found = ask("search", "releases")
    assert {(item["kind"], item["author"]) for item in found} >= {("fact", "model"), ("message", None)}


def test_a_resumed_session_extends_its_last_request(pi):
    run("remember", "Tabs are four spaces wide.", "--pin")
    pi.print("First")
    pi.print("--continue", "Second")
    first, second = pi.model.requests
    assert "memory_search" in pi.model.tool_names()
    assert second["tools"] == first["tools"]
    assert second["messages"][: len(first["messages"])] == first["messages"]


def test_json_mode_keeps_stdout_for_json(pi):
    done = pi.print("--mode", "json", "/earmark status", "/recall")
    assert all(json.loads(line) for line in done.stdout.splitlines())
    assert "not available in json mode" in done.stderr


def test_the_original_extensions_keep_their_names(pi):
    run("remember", "Tabs are four spaces wide.", "--pin")
    pi.add_extension("a-original", ORIGINALS)
    pi.model.will_call("memory_search")
    rpc = pi.rpc()
    rpc.prompt("Search.")

    assert pi.model.texts("tool") == ["the original tool"]
    assert "memory_remember" in pi.model.tool_names()
    [system] = pi.model.texts("system")
    assert system.startswith("Only this.") and "four spaces" in system
    assert rpc.command("/recall") == "the original"
    rpc.command("/earmark recall", "Close")
    assert "Save a message" in rpc.seen("select")[-1]["options"]


@pytest.mark.parametrize("harm", ["removed", "replaced by a file", "crashing", "damaged"])
def test_pi_answers_when_earmark_is_broken(pi, home, harm):
    if harm == "damaged":
        (pi.extension / "bridge.ts").unlink()
    else:
        if harm == "replaced by a file":
            (home / "gone").touch()
        crash = ["sh", "-c", "echo not json; echo ImportError >&2; exit 1"]
        pi.reconfigure(command=crash if harm == "crashing" else [str(home / "gone/python")])
    done = pi.print("Hello")
    assert done.stdout == "OK\n"
    assert done.stderr.count("earmark install pi") == 1
    assert ("earmark is not running" in done.stderr) == (harm != "damaged")


def test_a_stuck_or_killed_bridge_blocks_no_prompt_and_is_replaced(pi):
    run("remember", "Tabs are four spaces wide.", "--pin")
    pi.be_patient(prompt=0.2)
    rpc = pi.rpc()

    def is_briefed():
        rpc.prompt("Hello")
        return "four spaces" in pi.model.heard()

    wait_until(is_briefed)
    [bridge] = earmark_processes()
    os.kill(bridge, signal.SIGSTOP)
    try:
        rpc.prompt("Still there?")
        rpc.prompt("And now?")
    finally:
        os.kill(bridge, signal.SIGKILL)
    before, after = (pi.model.requests[index]["messages"] for index in (-3, -1))
    assert after[: len(before)] == before

    wait_until(lambda: "Saved: 0" in rpc.command("/earmark status"))


def test_a_bridge_that_stays_silent_is_stopped(pi):
    pi.reconfigure(command=["sh", "-c", "exec cat >/dev/null 3>&1"])
    pi.be_patient(silence=0.2)
    done = pi.print("/earmark status", "Hello")
    assert "did not answer in time" in done.stderr
    assert done.stdout == "OK\n"


def test_six_prompts_a_reload_and_a_quit_leave_one_handoff(pi):
    run("remember", "Only a project with a memory stores handoffs.")
    pi.add_extension(
        "reload", 'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });'
    )
    rpc = pi.rpc()
    for step in range(6):
        rpc.prompt(f"Rename the parser module, step {step}.")
    rpc.command("/again")
    rpc.quit()
    assert len(ask("search", "", "--kind", "handoff")) == 1


def test_thirty_sessions_some_killed_leave_no_process(pi):
    for _ in range(2):
        rpc = pi.rpc()
        for number in range(14):
            if number % 5 == 4:
                for bridge in earmark_processes(parent=rpc.process.pid)[-1:]:
                    os.kill(bridge, signal.SIGKILL)
            rpc.request("new_session")
        wait_until(earmark_processes)
        rpc.process.kill()
    wait_until(lambda: not earmark_processes(), lambda: f"left behind: {earmark_processes()}")


def test_python_starts_only_for_a_session_and_unasked(pi, home):
    """Loading it beside pi would slow pi's start."""
    started = home / "started"
    pi.reconfigure(command=["sh", "-c", f'echo >>"{started}"; exec "$@"', "sh", *earmark_command()])
    subprocess.run([pi.program, "--list-models"], env=pi.environment(), check=True, capture_output=True)
    rpc = pi.rpc()
    rpc.wait(lambda event: event.get("method") == "setStatus")
    rpc.quit()
    assert started.read_text() == "\n"


def test_the_start_reads_no_transcript(pi, project, paths):
    """So a long history cannot slow it."""
    conversation(project, "An old question", "An old answer", time=clock.now() - clock.WEEK)
    pi.print("Hello")
    assert files_holding("An old answer", paths.cache) == []
    run("index")
    assert files_holding("An old answer", paths.cache) != []


def test_the_extension_is_true_to_the_types_of_pi(tmp_path):
    compiler = Path(node_program("tsc"))
    packages = compiler.parent.parent
    options = {
        "strict": True,
        "noEmit": True,
        "skipLibCheck": True,
        "target": "es2024",
        "module": "preserve",
        "allowImportingTsExtensions": True,
        "types": ["node"],
        "typeRoots": [f"{packages}/@types"],
        "paths": {"@earendil-works/*": [f"{packages}/@earendil-works/*"]},
    }
    with RealPi() as pi:
        project = {"compilerOptions": options, "include": [f"{pi.extension}/*.ts"]}
    (tmp_path / "tsconfig.json").write_text(json.dumps(project))
    done = subprocess.run([node_program("node"), compiler, "-p", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
