// Joins pi's events, commands and tools to earmark's Python process. It holds no logic of memory.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Bridge } from "./bridge.ts";
import { installation, within } from "./child.ts";
import { ENTRY_TYPE, registerDrawing } from "./drawing.ts";
import { Interface } from "./interface.ts";
import { LaunchKeys } from "./launch.ts";

// Raise it, here and in session.py, when an older copy of these files could no longer follow.
const PROTOCOL = 1;
const MOST_STARTS = 4;
// Late enough not to compete with pi's own start. Whatever needs a process sooner starts it then.
const BRIDGE_DELAY_MS = 100;
const STANDBY_DELAY_MS = 300;
// pi tells its mode only once the session starts. A wrong guess costs a moment, and nothing else.
const PROMPT_COMES_AT_ONCE = process.argv.some((word) => /^(-p|--print|(--mode=)?json)$/.test(word));
const REPAIR = `Run \`earmark install pi\` again, or remove ${dirname(fileURLToPath(import.meta.url))}.`;

export function relay(pi: ExtensionAPI): void {
	const wait = installation.waitSeconds;
	const ownTools = new Set<string>();
	const ownCommands = new Map<string, string>();
	let ui: Interface;
	let taken = { commands: [] as string[], tools: [] as string[] };
	let startReason: string;
	let toolsOffered: Promise<unknown> | undefined;
	let section = "";
	let promptUnanswered = false;
	let starts = 0;
	let ended = false;
	// What a command has asked for that replaces the session, and so waits for the command's end.
	let replacement: ((ctx: ExtensionCommandContext) => Promise<unknown>) | undefined;

	function act(action: string, args: any): unknown {
		if (action === "offer") return offer(args);
		if (action === "switch") return void (replacement = (ctx) => ctx.switchSession(args.file));
		return ui.act(action, args);
	}

	const newBridge = () => new Bridge(act);
	let bridge: Bridge;
	// The prompt will wait for Python, so that loads while pi does. If no session follows, it ends with pi.
	if (PROMPT_COMES_AT_ONCE) bridge = newBridge();

	/** Tells Python of the session, once. Settles when its tools are there, or are late. */
	function connect(): Promise<unknown> {
		bridge ??= newBridge();
		return (toolsOffered ??= within(
			wait.start,
			start(startReason, ui.ctx).catch((error) => report(error, "warning")),
		));
	}

	function start(reason: string, ctx: ExtensionContext): Promise<unknown> {
		starts++;
		const hello = bridge.call("hello", { protocol: PROTOCOL, cwd: ctx.cwd, mode: ctx.mode, ...taken }, ctx);
		bridge.call("start", { reason }, ctx).catch(() => {});
		return hello;
	}

	/** A process that has died is replaced, a few times. */
	async function call(name: string, args: object, ctx: ExtensionContext): Promise<any> {
		connect();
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
		if (!replacement) await call("command", { name, text }, ctx).catch((error) => report(error, "error"));
		const replace = replacement;
		if (!replace) return;
		if ("switchSession" in ctx) {
			replacement = undefined;
			await replace(ctx as ExtensionCommandContext);
			return;
		}
		// pi lets only a command replace the session, so a shortcut comes here again as one.
		const own = pi.getCommands().find((command) => ownCommands.has(command.name));
		if (own) pi.sendUserMessage(`/${own.name}`, { expandPromptTemplates: true });
	}

	function offer({ keys, commands, tools }: any): void {
		launchKeys.use(keys, ui.ctx);
		for (const tool of tools) if (!ownTools.has(tool.name)) addTool(tool);
		const changed = commands.filter(({ name, description }: any) => ownCommands.get(name) !== description);
		for (const command of changed) addCommand(command);
		// Makes pi list the commands for completion again.
		if (changed.length) ui.ctx.ui.addAutocompleteProvider((same) => same);
	}

	function addCommand({ name, description }: { name: string; description: string }): void {
		ownCommands.set(name, description);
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
					signal?.addEventListener("abort", () =>
						reject(new Error("Cancelled; it may still have taken effect.")),
					),
				);
				return Promise.race([call("tool", { name, arguments: args }, ctx), aborted]);
			},
		});
	}

	const launchKeys = new LaunchKeys(pi, async (ctx) => {
		ui.screens.catchKeys(ctx);
		await runCommand("earmark", "", ctx).finally(() => ui.screens.releaseKeys());
	});

	registerDrawing(
		pi,
		(name) => ownTools.has(name) || (installation.tools.includes(name) && !taken.tools.includes(name)),
	);

	// Names are registered only now: at load, a taken tool name would stop pi from starting.
	pi.on("session_start", (event, ctx) => {
		ui = new Interface(ctx);
		taken = {
			// pi numbers twins, as `recall:1`.
			commands: pi.getCommands().map(({ name }) => name.replace(/:\d+$/, "")),
			tools: pi.getAllTools().map(({ name }) => name),
		};
		// Even without a working earmark, these must not go to the model as prompts.
		for (const command of installation.commands)
			if (!taken.commands.includes(command.name)) addCommand(command);
		startReason = event.reason;
		if (ctx.hasUI) ui.later("bridge", BRIDGE_DELAY_MS, connect);
		else connect();
		if (ctx.mode === "tui") ui.later("standby", STANDBY_DELAY_MS, () => ui.screens.prepare());
	});

	// The tools should be there for the first prompt.
	pi.on("input", async () => void (await connect()));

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

	const announce = (name: string) => (_event: unknown, ctx: ExtensionContext) =>
		void call(name, {}, ctx).catch(() => {});
	pi.on("agent_settled", announce("settled"));
	pi.on("session_compact", announce("compacted"));

	pi.on("session_shutdown", async (event, ctx) => {
		if (ended || !ui) return;
		connect();
		ended = true;
		// If this takes too long, the process finishes it after pi has moved on.
		await within(
			wait.shutdown,
			Promise.allSettled([bridge.call("shutdown", { reason: event.reason }, ctx), ui.close()]),
		);
		bridge.close();
	});
}
