// Placed here by `earmark install opencode`, and removed by `earmark uninstall opencode`.
// It relays prompts, tool calls and the ends of turns to `earmark hook`, and holds no logic of memory.
// OpenCode 1 calls `server`, and OpenCode 2 `setup`.
import { spawn } from "node:child_process";

const COMMAND = [];
// The hook gives up by itself after three seconds.
const LONGEST_WAIT_MS = 4000;
// Those that read a file or run a command.
const TOOLS = ["read", "bash", "shell"];

/** Gives the text for the model, which is empty after any failure. */
function hook(event) {
	let timer;
	return new Promise((resolve) => {
		timer = setTimeout(resolve, LONGEST_WAIT_MS);
		// Detached, so that a handoff is finished even if OpenCode exits with the turn.
		const child = spawn(COMMAND[0], COMMAND.slice(1), { detached: true, stdio: ["pipe", "pipe", "ignore"] });
		let output = "";
		child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk));
		child.on("close", () => resolve(output)).on("error", () => resolve());
		child.stdin.on("error", () => {}).end(JSON.stringify(event));
		child.unref();
	})
		.then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
		.catch(() => "")
		.finally(() => clearTimeout(timer));
}

/** The conversations of one directory. */
function conversations(cwd) {
	// OpenCode 2 tells each directory's plugin of the turns of all.
	const prompted = new Set();
	const forgetting = new Map();
	const send = (name, id, fields) => hook({ hook_event_name: name, session_id: id, cwd, ...fields });
	return {
		async prompt(id, prompt) {
			prompted.add(id);
			await forgetting.get(id);
			return send("prompt", id, { prompt });
		},
		async called(id, tool, input, output) {
			if (!TOOLS.includes(tool)) return "";
			await forgetting.get(id);
			return send("called", id, { tool_name: tool, tool_input: input, tool_response: output });
		},
		idle(id) {
			if (prompted.has(id)) send("idle", id);
		},
		// A compaction or an undo has taken away what the model was told.
		forgot(id) {
			if (forgetting.has(id)) return;
			const sent = send("forgot", id, { source: "resume" });
			forgetting.set(id, sent);
			sent.then(() => forgetting.delete(id));
		},
	};
}

async function server({ directory }) {
	const earmark = conversations(directory);
	return {
		async "chat.message"({ sessionID }, { message, parts }) {
			const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
			if (!typed.length) return;
			const text = await earmark.prompt(sessionID, typed.map((part) => part.text).join("\n"));
			// Parts are ordered by id. A synthetic one reaches the model, and is not shown as the person's.
			const id = `${typed.at(-1).id}earmark`;
			if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
		},
		async "tool.execute.after"({ sessionID, tool, args }, result) {
			const text = await earmark.called(sessionID, tool, args, result?.output);
			if (text) result.output += `\n\n${text}`;
		},
		async event({ event: { type, properties } }) {
			if (type === "session.idle") earmark.idle(properties.sessionID);
			if (type === "session.compacted" || type === "message.removed") earmark.forgot(properties.sessionID);
		},
	};
}

async function setup(ctx) {
	// Late versions of OpenCode 1 call this too, without sessions.
	if (!ctx.session?.hook) return;
	const earmark = conversations(ctx.location.directory);
	// Stored with the prompt, so that every later request repeats it in the same place and the cache holds.
	await ctx.session.hook("prompt", async (event) => {
		const text = await earmark.prompt(event.sessionID, event.prompt.text);
		if (text) event.metadata = { ...event.metadata, earmark: text };
	});
	await ctx.session.hook("context", ({ messages }) => {
		for (const [at, message] of messages.entries()) {
			const text = message.metadata?.earmark;
			if (!text) continue;
			messages[at] = { ...message, content: [...message.content, { type: "text", text: `\n\n${text}` }] };
		}
	});
	await ctx.tool?.hook("execute.after", async (event) => {
		if (event.status !== "completed") return;
		const { content = [] } = event.result;
		const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
		const output = parts.map((part) => part.text);
		const text = await earmark.called(event.sessionID, event.tool, event.input, output);
		if (text) event.result = { ...event.result, content: [...parts, { type: "text", text: `\n\n${text}` }] };
	});
	const unloading = new AbortController();
	async function listen() {
		for await (const { type, data } of ctx.event.subscribe({ signal: unloading.signal })) {
			if (/^session\.(idle|execution\.(succeeded|failed|interrupted))$/.test(type)) earmark.idle(data.sessionID);
			if (/^session\.(compaction\.ended|revert\.(staged|committed))$/.test(type)) earmark.forgot(data.sessionID);
		}
	}
	listen().catch(() => {});
	return () => unloading.abort();
}

export default { id: "earmark", server, setup };
