// One conversation's Python process: started when first needed, replaced if it dies, and never waited for long.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Bridge } from "./bridge.ts";
import { installation, within } from "./child.ts";
import { Interface } from "./interface.ts";

// Raise it, here and in session.py, when an older copy of these files could no longer follow.
const PROTOCOL = 1;
const MOST_STARTS = 4;
// Late enough not to compete with pi's own start. Whatever needs a process sooner starts it then.
const BRIDGE_DELAY_MS = 100;
const STANDBY_DELAY_MS = 300;
const FOLDER = dirname(fileURLToPath(import.meta.url));

export interface Opening {
	agent: string;
	reason: string;
	// The names that others have.
	taken: { commands: string[]; tools: string[] };
	newBridge(): Bridge;
}

export class Session {
	readonly ui: Interface;
	// The briefing. Without an answer it stays as it was, which keeps the prompt cache.
	section = "";
	private bridge?: Bridge;
	private toolsOffered?: Promise<unknown>;
	private promptUnanswered = false;
	private callUnanswered = false;
	private starts = 0;
	private ended = false;

	constructor(
		ctx: ExtensionContext,
		readonly opening: Opening,
	) {
		this.ui = new Interface(ctx);
	}

	begin(): void {
		const { ui } = this;
		if (ui.ctx.hasUI) ui.later("bridge", BRIDGE_DELAY_MS, () => this.connect());
		else this.connect();
		if (ui.ctx.mode === "tui") ui.later("standby", STANDBY_DELAY_MS, () => ui.screens.prepare());
	}

	/** Tells Python of the session, once. Settles when its tools are there, or are late. */
	connect(): Promise<unknown> {
		return (this.toolsOffered ??= within(
			installation.waitSeconds.start,
			this.start(this.opening.reason, this.ui.ctx).catch((error) => this.report(error, "warning")),
		));
	}

	private async start(reason: string, ctx: ExtensionContext): Promise<unknown> {
		this.starts++;
		const bridge = (this.bridge = this.opening.newBridge());
		const { agent, taken } = this.opening;
		const hello = bridge.call("hello", { protocol: PROTOCOL, agent, cwd: ctx.cwd, mode: ctx.mode, ...taken }, ctx);
		bridge.call("start", { reason }, ctx).catch(() => {});
		return hello;
	}

	/** A process that has died is replaced, a few times. */
	async call(name: string, args: object, ctx: ExtensionContext): Promise<any> {
		this.connect();
		if (this.bridge!.problem && this.starts < MOST_STARTS && !this.ended)
			this.start("reload", ctx).catch(() => {});
		return this.bridge!.call(name, args, ctx);
	}

	/** While the process is still busy with an earlier prompt, waiting for it again would be in vain. */
	async adviceFor(text: string, ctx: ExtensionContext): Promise<any> {
		if (this.promptUnanswered) return undefined;
		this.promptUnanswered = true;
		const answer = this.call("prompt", { text }, ctx).finally(() => (this.promptUnanswered = false));
		const told = await within(installation.waitSeconds.prompt, answer);
		this.section = told?.section ?? this.section;
		return told;
	}

	/** For a tool call that has ended. Here too, a process that is late is not waited for again. */
	async adviceAfter(event: object, ctx: ExtensionContext): Promise<any> {
		if (this.promptUnanswered || this.callUnanswered) return undefined;
		this.callUnanswered = true;
		const answer = this.call("called", { event }, ctx).finally(() => (this.callUnanswered = false));
		return within(installation.waitSeconds.prompt, answer);
	}

	report(error: Error, level: "warning" | "error"): void {
		if (this.ended) return;
		const repair = `Run \`earmark install ${this.opening.agent}\` again, or remove ${FOLDER}.`;
		this.ui.notify(this.bridge?.problem ? `${error.message} ${repair}` : error.message, level);
	}

	/** Without `ctx`, the agent has moved on already, and Python goes by what it last heard. */
	async end(reason: string, ctx?: ExtensionContext): Promise<void> {
		if (this.ended) return;
		if (ctx) this.connect();
		this.ended = true;
		// If this takes too long, the process finishes it after pi has moved on.
		await within(
			installation.waitSeconds.shutdown,
			Promise.allSettled([this.bridge?.call("shutdown", { reason }, ctx), this.ui.close()]),
		);
		this.bridge?.close();
	}
}
