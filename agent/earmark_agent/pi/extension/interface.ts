// What the Python process may do to pi's user interface.
import { writeSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { safely } from "./child.ts";
import { Screens } from "./screens.ts";

// A save takes a few milliseconds, and a spinner that brief would only flicker.
const SHORTEST_SPIN_MS = 600;

export class Interface {
	readonly screens = new Screens();
	private readonly ending = new AbortController();
	private readonly timers = new Map<string, NodeJS.Timeout>();
	private readonly spins = new Map<string, { after?: { text?: string } }>();

	constructor(readonly ctx: ExtensionContext) {}

	async act(action: string, args: any): Promise<unknown> {
		const { ui } = this.ctx;
		const untilEnd = { signal: this.ending.signal };
		switch (action) {
			case "notify":
				return this.notify(args.text, args.level);
			case "status":
				return this.status(args.key, args.text ?? undefined);
			case "spin":
				return this.spin(args.key, args.frames, args.seconds * 1000);
			case "widget":
				ui.setWidget(args.key, args.lines);
				return this.later(`widget ${args.key}`, args.seconds * 1000, () => ui.setWidget(args.key, undefined));
			case "paste":
				ui.pasteToEditor(args.text);
				// A paste asks for no redraw, and a change to the footer does.
				return this.ctx.mode === "tui" && ui.setStatus("earmark-paste", undefined);
			case "select":
				return ui.select(args.title, args.options, untilEnd);
			case "confirm":
				return ui.confirm(args.title, args.message, untilEnd);
			case "input":
				return ui.input(args.title, args.placeholder, untilEnd);
			case "editor":
				return ui.editor(args.title, args.text);
			case "screen":
				return this.screens.show(this.ctx, args.request);
			default:
				throw new Error(`This copy of the extension cannot ${action}. Run \`earmark install\` again.`);
		}
	}

	notify(text: string, level: "info" | "warning" | "error"): void {
		const { mode, hasUI, ui } = this.ctx;
		// pi dims plain notices, which suits one line but not a page that was asked for.
		if (mode === "tui" && level === "info" && text.includes("\n")) text = ui.theme.fg("text", text);
		if (hasUI) ui.notify(text, level);
		// Without a UI, `notify` shows nothing, and pi sends `process.stdout` to stderr.
		else writeAll(mode === "print" && level === "info" ? 1 : 2, `${text}\n`);
	}

	private status(key: string, text?: string): void {
		const spin = this.spins.get(key);
		if (spin) spin.after = { text };
		else this.ctx.ui.setStatus(key, text);
	}

	private spin(key: string, frames: string[], interval: number): void {
		const spin: { after?: { text?: string } } = {};
		this.spins.set(key, spin);
		const show = (frame: number) => {
			if (spin.after && frame * interval >= SHORTEST_SPIN_MS) {
				this.spins.delete(key);
				return this.status(key, spin.after.text);
			}
			this.ctx.ui.setStatus(key, frames[frame % frames.length]);
			this.later(`spin ${key}`, interval, () => show(frame + 1));
		};
		show(0);
	}

	/** Replaces what was planned under the same name. Nothing runs after the session's end. */
	later(name: string, milliseconds: number, work: () => void): void {
		clearTimeout(this.timers.get(name));
		if (this.ending.signal.aborted) return;
		this.timers.set(name, setTimeout(() => safely(work), milliseconds).unref());
	}

	close(): Promise<void> {
		this.ending.abort();
		for (const timer of this.timers.values()) clearTimeout(timer);
		return this.screens.close();
	}
}

/** A pipe takes a long text in parts, and refuses for a moment when it is full. */
function writeAll(descriptor: number, text: string): void {
	let rest = Buffer.from(text);
	while (rest.length) {
		try {
			rest = rest.subarray(writeSync(descriptor, rest));
		} catch (error: any) {
			if (error.code !== "EAGAIN") return;
		}
	}
}
