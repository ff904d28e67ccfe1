"""The installed plugin, run by Node as each OpenCode would run it, against the real hook and a made-up database."""

import json
import subprocess

import pytest

from support.doors import ask, run
from support.transcripts import OpenCodeDatabase
from support.world import node_program, wait_until

# Takes steps as [kind, session, text], and prints what the model is given besides each prompt.
OPENCODE = """
import { EventEmitter, on } from "node:events";
const [file, version, steps] = process.argv.slice(1);
const plugin = (await import(file)).default;
const directory = process.cwd();
let prompt, emit;
if (version === "1") {
	await plugin.setup({});
	const hooks = await plugin.server({ directory });
	prompt = async (sessionID, text) => {
		const parts = [{ id: "prt_1", type: "text", text }];
		await hooks["chat.message"]({ sessionID }, { message: { id: "msg_1" }, parts });
		return parts.filter((part) => part.synthetic).map((part) => part.text).join("");
	};
	const types = { idle: "session.idle", compacted: "session.compacted" };
	emit = (kind, sessionID) => hooks.event({ event: { type: types[kind], properties: { sessionID } } });
} else {
	const hooks = {}, bus = new EventEmitter();
	async function* subscribe() {
		for await (const [event] of on(bus, "event")) yield event;
	}
	const session = { hook: async (name, run) => (hooks[name] = run) };
	await plugin.setup({ location: { directory }, session, event: { subscribe } });
	prompt = async (sessionID, text) => {
		const event = { sessionID, prompt: { text } };
		await hooks.prompt(event);
		const messages = [{ content: [], metadata: event.metadata }];
		await hooks.context({ messages });
		return messages[0].content.map((part) => part.text).join("");
	};
	const types = { idle: "session.execution.succeeded", compacted: "session.compaction.ended" };
	emit = (kind, sessionID) => bus.emit("event", { type: types[kind], data: { sessionID } });
}
const given = [];
for (const [kind, session, text] of JSON.parse(steps)) {
	if (kind === "prompt") given.push(await prompt(session, text));
	else emit(kind, session);
	await new Promise(setImmediate);
}
console.log(JSON.stringify(given));
"""
QUESTION = "Why does the kakapo exporter crash?"


@pytest.fixture
def plugin(home, project):
    run("install", "opencode")
    run("remember", "Tabs are four spaces wide.", "--pin")
    run("remember", "--lesson", "The kakapo exporter crashes without the flag --chunked.")
    return home / ".config/opencode/plugins/earmark.js"


def drive(plugin, version, *steps):
    command = [
        node_program("node"),
        "--input-type=module",
        "-e",
        OPENCODE,
        plugin,
        version,
        json.dumps(steps),
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("version", ["1", "2"])
def test_the_model_is_told_once_and_again_after_a_compaction(plugin, version):
    asking = ("prompt", "one", QUESTION)
    first, second, third = drive(plugin, version, asking, asking, ("compacted", "one"), asking)
    assert "four spaces" in first and "--chunked" in first
    assert second == ""
    assert third == first


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_turn_hands_off_its_own_conversation_and_no_subagents(plugin, project, version):
    database = OpenCodeDatabase()
    for session, parent in [("mine", None), ("child", "mine"), ("newer", None)]:
        database.session(session, project, parent=parent)
        database.say_1x(session, "user", f"Rework the billing module, {session}")
        database.say_1x(session, "assistant", "It is reworked.")
    database.connection.close()

    turns = [step for session in ("child", "mine") for step in (("prompt", session, "Go"), ("idle", session))]
    drive(plugin, version, *turns, ("idle", "newer"))

    stored = wait_until(lambda: ask("search", "", "--kind", "handoff"))
    assert [handoff["session"] for handoff in stored] == ["mine"]


@pytest.mark.parametrize("command", [["/nowhere/python"], ["sh", "-c", "echo not json; exit 1"]])
def test_a_broken_earmark_blocks_no_prompt(plugin, command):
    lines = plugin.read_text().splitlines()
    broken = [
        f"const COMMAND = {json.dumps(command)};" if "const COMMAND" in line else line for line in lines
    ]
    plugin.write_text("\n".join(broken))
    assert drive(plugin, "2", ("prompt", "one", QUESTION), ("idle", "one")) == [""]
