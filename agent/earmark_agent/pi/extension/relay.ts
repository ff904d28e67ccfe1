// Joins the events, commands and tools of pi, or of oh-my-pi, to earmark's Python process. It holds no logic of memory.
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Bridge } from "./bridge.ts";
import { installation, within } from "./child.ts";
import { ENTRY_TYPE, registerDrawing } from "./drawing.ts";
import { LaunchKeys } from "./launch.ts";
import { Session } from "./session.ts";

// oh-my-pi's own, which it does not list to extensions.
const COMMANDS_OF_OMP = ["memory", "plan"];
// Those that read a file or run a command.
const WATCHED_TOOLS = ["read", "bash", "powershell"];
// pi tells its mode only once the session starts. A wrong guess costs a moment, and nothing else.
let promptComesAtOnce = process.argv.some((word) => /^(-p|--print|(--mode=)?json)$/.test(word));

export function relay(pi: ExtensionAPI, agent: string): void {
	// The two agents may share this folder.
	if (!installation.agents.includes(agent)) return;
	const isOmp = agent === "omp";
	const ownTools = new Set<string>();
	const ownCommands = new Map<string, string>();
	let session: Session | undefined;
	// What a command has asked for that replaces the session, and so waits for the command's end.
	let replacement: ((ctx: ExtensionCommandContext) => Promise<unknown>) | undefined;

	// The prompt will wait for Python, so that loads while pi does. If no session follows, it ends with pi.
	let early = promptComesAtOnce ? new Bridge(act) : undefined;
	promptComesAtOnce = false;

	function newBridge(): Bridge {
		const bridge = early ?? new Bridge(act);
		early = undefined;
		return bridge;
	}

	function act(action: string, args: any): unknown {
		if (action === "offer") return offer(args, session!.ui.ctx);
		if (action === "switch") return void (replacement = (ctx) => ctx.switchSession(args.file));
		return session!.ui.act(action, args);
	}

	// Names are registered only now: at load, a taken tool name would stop pi from starting.
	function begin(reason: string, ctx: ExtensionContext): void {
		// oh-my-pi loads extensions into its subagents too, which are part of their parent's conversation.
		if (isOmp && !ctx.hasUI && ctx.sessionManager.getBranch().some(({ type }: any) => type === "session_init"))
			return;
		// pi numbers twins, as `recall:1`.
		const commands = pi.getCommands().map(({ name }) => name.replace(/:\d+$/, ""));
		if (isOmp) commands.push(...COMMANDS_OF_OMP);
		const taken = {
			commands: commands.filter((name) => !ownCommands.has(name)),
			tools: pi.getAllTools().map(({ name }) => name),
		};
		session = new Session(ctx, { agent, reason, taken, newBridge });
		// Even without a working earmark, these must not go to the model as prompts.
		for (const command of installation.commands)
			if (!taken.commands.includes(command.name)) addCommand(command);
		session.begin();
	}

	async function runCommand(name: string, text: string, ctx: ExtensionContext): Promise<void> {
		const running = session;
		if (!replacement)
			await running?.call("command", { name, text }, ctx).catch((error) => running.report(error, "error"));
		running?.ui.screens.returnKeys(ctx);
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

	function offer({ keys, commands, tools }: any, ctx: ExtensionContext): void {
		launchKeys.use(keys, ctx);
		for (const tool of tools) if (!ownTools.has(tool.name)) addTool(tool);
		const changed = commands.filter(({ name, description }: any) => ownCommands.get(name) !== description);
		for (const command of changed) addCommand(command);
		// Makes pi list the commands for completion again.
		if (changed.length) ctx.ui.addAutocompleteProvider((same) => same);
	}

	function addCommand({ name, description }: { name: string; description: string }): void {
		ownCommands.set(name, description);
		pi.registerCommand(name, {
			description,
			handler: (text, ctx) => runCommand(name, text, ctx),
			async getArgumentCompletions(text) {
				if (!session) return null;
				const found = session.call("complete", { name, text }, session.ui.ctx);
				return (await within(installation.waitSeconds.prompt, found)) ?? null;
			},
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
				return Promise.race([session!.call("tool", { name, arguments: args }, ctx), aborted]);
			},
		});
	}

	/** Keeps in the session what the model was told, and shows the quiet line. */
	function note({ details, line }: any, ctx: ExtensionContext): void {
		pi.appendEntry(ENTRY_TYPE, { ...details, line });
		// It draws no entries.
		if (isOmp) ctx.ui.notify(line, "info");
	}

	async function addAdvice({ toolName, input, content, structuredContent }: any, ctx: ExtensionContext) {
		const output = toolName === "read" ? [] : content.map((block: any) => block.text);
		const event = { cwd: ctx.cwd, tool_name: toolName, tool_input: input, tool_response: output };
		const told = await session?.adviceAfter(event, ctx);
		if (!told?.message) return undefined;
		note(told, ctx);
		return { content: [...content, { type: "text", text: told.message }], structuredContent };
	}

	const launchKeys = new LaunchKeys(pi, async (ctx) => {
		const screens = session?.ui.screens;
		screens?.catchKeys(ctx);
		await runCommand("earmark", "", ctx).finally(() => screens?.returnKeys(ctx));
	});

	registerDrawing(pi, (name) => {
		const isTaken = session?.opening.taken.tools.includes(name);
		return ownTools.has(name) || (installation.tools.includes(name) && !isTaken);
	});

	pi.on("session_start", (event, ctx) => begin(event.reason ?? "startup", ctx));
	pi.on("session_shutdown", (event, ctx) => session?.end(event.reason ?? "quit", ctx));

	// The tools should be there for the first prompt.
	pi.on("input", async () => void (await session?.connect()));

	pi.on("before_agent_start", async (event: any, ctx) => {
		if (!session) return;
		// oh-my-pi announces only typed input.
		await session.connect();
		const told = await session.adviceFor(event.prompt ?? "", ctx);
		const result: any = {};
		if (told?.message) {
			const details = { ...told.details, line: told.line };
			result.message = { customType: ENTRY_TYPE, content: told.message, display: true, details };
		} else if (told?.line) note(told, ctx);
		const { section } = session;
		if (!section) return result;
		const block = `<memory>\n${section}\n</memory>`;
		if (isOmp) result.systemPrompt = [...event.systemPrompt, block];
		// After another extension has replaced the whole prompt, a section no longer reaches the model.
		else if (event.systemPromptOptions.forceSystemPrompt !== undefined)
			result.systemPrompt = `${event.systemPrompt}\n\n${block}`;
		else event.systemPromptOptions.sections.memory = section;
		return result;
	});

	// Calls that end together take turns, so that each finds in the session what the others were told.
	let advising: Promise<any> = Promise.resolve();
	pi.on("tool_result", (event: any, ctx) => {
		// What a script gets from a tool is data for that script, and may never reach the model.
		if (!WATCHED_TOOLS.includes(event.toolName) || event.parentToolCallId) return undefined;
		return (advising = advising.then(() => addAdvice(event, ctx)).catch(() => undefined));
	});

	const announce = (name: string) => (_event: unknown, ctx: ExtensionContext) =>
		void session?.call(name, {}, ctx).catch(() => {});
	pi.on("session_compact", announce("compacted"));
	if (!isOmp) return void pi.on("agent_settled", announce("settled"));

	// oh-my-pi completes only the commands that are there at load. Nobody else has this name.
	addCommand(installation.commands.find(({ name }) => name === "earmark")!);
	// It keeps its extensions when it changes conversation, and says so only afterwards.
	const on = pi.on.bind(pi) as (event: string, handler: (event: any, ctx: ExtensionContext) => unknown) => void;
	for (const event of ["agent_end", "session_before_switch", "session_before_branch"]) on(event, announce("settled"));
	for (const event of ["session_switch", "session_branch"])
		on(event, async ({ reason = "fork" }, ctx) => {
			await session?.end(reason);
			begin(reason, ctx);
		});
}
