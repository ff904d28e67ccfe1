// Joins pi's events, commands and tools to earmark's Python process. It holds no logic of memory.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { Bridge } from "./bridge.ts";
import { installation, within } from "./child.ts";
import { Interface } from "./interface.ts";

// Raise it, here and in session.py, when an older copy of these files could no longer follow.
const PROTOCOL = 1;
const ENTRY_TYPE = "earmark";
const MOST_STARTS = 4;
// Late enough not to compete with pi's own start.
const STANDBY_DELAY_MS = 300;
const REPAIR = `Run \`earmark install pi\` again, or remove ${dirname(fileURLToPath(import.meta.url))}.`;

export function relay(pi: ExtensionAPI): void {
	const wait = installation.waitSeconds;
	const ownTools = new Set<string>();
	let ui: Interface;
	let taken: { commands: string[]; tools: string[] };
	let section = "";
	let promptUnanswered = false;
	let starts = 0;
	let ended = false;

	const newBridge = () => new Bridge((action, args) => (action === "offer" ? offer(args) : ui.act(action, args)), ownTools);
	// Python loads while pi does. If no session follows, as with `--help`, it ends together with pi.
	let bridge = newBridge();

	function start(reason: string, ctx: ExtensionContext): Promise<unknown> {
		starts++;
		const hello = bridge.call("hello", { protocol: PROTOCOL, cwd: ctx.cwd, mode: ctx.mode, ...taken }, ctx);
		bridge.call("start", { reason }, ctx).catch(() => {});
		return hello;
	}

	/** A process that has died is replaced, a few times. */
	async function call(name: string, args: object, ctx: ExtensionContext): Promise<any> {
		if (bridge.problem && starts < MOST_STARTS && !ended) {
			bridge = newBridge();
			start("reload", ctx).catch(() => {});
		}
		return bridge.call(name, args, ctx);
	}

	/** While the process is still busy with an earlier prompt, waiting for it again would be in vain. */
	async function adviceFor(text: string, ctx: ExtensionContext): Promise<any> {
		if (promptUnanswered) return undefined;
		promptUnanswered = true;
		const answer = call("prompt", { text }, ctx).finally(() => (promptUnanswered = false));
		return within(wait.prompt, answer);
	}

	function report(error: Error, level: "warning" | "error"): void {
		if (!ended) ui.notify(bridge.problem ? `${error.message} ${REPAIR}` : error.message, level);
	}

	async function runCommand(name: string, text: string, ctx: ExtensionContext): Promise<void> {
		await call("command", { name, text }, ctx).catch((error) => {
			report(error, "error");
			if (!ctx.hasUI) process.exitCode = 1;
		});
	}

	// Names are registered once the session has started: at load, a taken tool name would stop pi.
	function offer({ commands, tools }: any): void {
		for (const { name, description } of commands) addCommand(name, description);
		for (const tool of tools) if (!ownTools.has(tool.name)) addTool(tool);
	}

	function addCommand(name: string, description: string): void {
		pi.registerCommand(name, {
			description,
			handler: (text, ctx) => runCommand(name, text, ctx),
			getArgumentCompletions: async (text) =>
				(await within(wait.prompt, call("complete", { name, text }, ui.ctx))) ?? null,
		});
	}

	function addTool({ name, ...declaration }: any): void {
		ownTools.add(name);
		pi.registerTool({
			name,
			label: name,
			...declaration,
			async execute(_id, args, signal, _onUpdate, ctx) {
				const aborted = new Promise<never>((_resolve, reject) =>
					signal?.addEventListener("abort", () => reject(new Error("Cancelled; it may still have taken effect."))),
				);
				return Promise.race([call("tool", { name, arguments: args }, ctx), aborted]);
			},
			renderCall: (_args, theme) => new Text(theme.fg("toolTitle", theme.bold(name)), 0, 0),
			renderResult(result: any, { expanded }, theme, { isError }) {
				const text = (!expanded && result.details?.summary) || result.content[0]?.text || "";
				return new Text(theme.fg(isError ? "error" : "muted", inert(text)), 0, 0);
			},
		});
	}

	pi.registerShortcut("alt+r", {
		description: "Search earmark's memory and quote into the draft",
		async handler(ctx) {
			ui.screens.catchKeys(ctx);
			await runCommand("earmark", "", ctx);
			ui.screens.releaseKeys();
		},
	});

	pi.registerEntryRenderer(ENTRY_TYPE, ({ data }: any, _options, theme) => new Text(theme.fg("dim", inert(data?.line)), 1, 0));
	pi.registerMessageRenderer(ENTRY_TYPE, ({ details, content }: any, { expanded }, theme) => {
		const text = expanded ? `${details?.line}\n${content}` : details?.line;
		return new Text(theme.fg("dim", inert(text)), 1, 0);
	});

	pi.on("session_start", async (event, ctx) => {
		ui = new Interface(ctx);
		taken = { commands: pi.getCommands().map(({ name }) => name), tools: pi.getAllTools().map(({ name }) => name) };
		// Even without a working earmark, these must not go to the model as prompts.
		for (const name of ["earmark", "recall"]) if (!taken.commands.includes(name)) addCommand(name, "earmark");
		const hello = start(event.reason, ctx).then(() => true, (error) => (report(error, "warning"), true));
		// pi lists commands for completion right after this handler, and again when a provider is added.
		if (!(await within(wait.start, hello))) hello.then(() => ended || ctx.ui.addAutocompleteProvider((same) => same));
		if (ctx.mode === "tui") ui.later("standby", STANDBY_DELAY_MS, () => ui.screens.prepare());
	});

	pi.on("before_agent_start", async (event: any, ctx) => {
		const told = await adviceFor(event.prompt ?? "", ctx);
		// Without an answer the section stays as it was, which keeps the prompt cache.
		section = told?.section ?? section;
		const result: any = {};
		if (told?.message) {
			const details = { ...told.details, line: told.line };
			result.message = { customType: ENTRY_TYPE, content: told.message, display: true, details };
		} else if (told?.line) pi.appendEntry(ENTRY_TYPE, { ...told.details, line: told.line });
		// After another extension has replaced the whole prompt, a section no longer reaches the model.
		if (section && event.systemPromptOptions.forceSystemPrompt !== undefined)
			result.systemPrompt = `${event.systemPrompt}\n\n<memory>\n${section}\n</memory>`;
		else if (section) event.systemPromptOptions.sections.memory = section;
		return result;
	});

	const announce = (name: string) => (_event: unknown, ctx: ExtensionContext) => void call(name, {}, ctx).catch(() => {});
	pi.on("agent_settled", announce("settled"));
	pi.on("session_compact", announce("compacted"));
	pi.on("session_tree", announce("tree"));

	pi.on("session_shutdown", async (event, ctx) => {
		if (ended) return;
		ended = true;
		// If this takes too long, the process finishes it after pi has moved on.
		await within(wait.shutdown, Promise.all([bridge.call("shutdown", { reason: event.reason }, ctx), ui?.close()]));
		bridge.close();
	});
}

/** Session files and stored text may hold codes that a terminal would act on. */
function inert(text: unknown): string {
	return String(text ?? "").replace(/[\x00-\x09\x0b-\x1f\x7f-\x9f]/g, " ");
}
