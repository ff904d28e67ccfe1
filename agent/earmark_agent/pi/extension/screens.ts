// Lends pi's terminal to a screen of earmark's TUI, whose process has done its imports in advance.
import { writeSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import { Child, installation, safely, within } from "./child.ts";

// Mouse reporting off, cursor on, main screen: what a killed screen could not do itself.
const TERMINAL_RESET = "\x1b[?1000l\x1b[?1003l\x1b[?1015l\x1b[?1006l\x1b[?25h\x1b[?1049l";

const WAITING_HINT_MS = 1000;

/** A process that says when it is ready, and when it has taken its request. It shows one screen, gives its outcome and exits. */
class Standby {
	readonly child: Child;
	readonly ready: Promise<unknown>;
	readonly outcome: Promise<any>;
	hasTakenRequest = false;
	gone = false;

	constructor() {
		const ready = Promise.withResolvers<boolean>();
		const outcome = Promise.withResolvers<object>();
		// Not detached: it needs pi's controlling terminal, and the signal of a resize.
		this.child = new Child("screen", false, (message) => {
			if (message.taken) this.hasTakenRequest = true;
			if (message.ready) ready.resolve(true);
			else outcome.resolve(message);
		});
		this.child.hold(false);
		this.child.ended.then((reason) => {
			this.gone = true;
			ready.resolve(false);
			outcome.resolve({ error: `earmark's screen closed (${reason}).`, died: true });
		});
		this.ready = ready.promise;
		this.outcome = outcome.promise;
	}
}

export class Screens {
	private standby?: Standby;
	private shown?: Standby;
	private typed = "";
	private hasGivenUp = false;
	private stopCatching?: () => void;
	private closed = false;

	prepare(): void {
		if (this.closed || this.shown) return;
		if (!this.standby || this.standby.gone) this.standby = new Standby();
	}

	/** Keys typed from now on are meant for the coming screen, not for the draft. */
	catchKeys(ctx: ExtensionContext): void {
		if (this.stopCatching || this.hasGivenUp) return;
		const stopListening = ctx.ui.onTerminalInput((data) => {
			// Whoever presses Escape or Ctrl+C has tired of waiting, and gets the keyboard back.
			if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) this.giveUp();
			else this.keep(data);
			return { consume: true };
		});
		const hint = setTimeout(
			() => safely(() => ctx.ui.setStatus("earmark-wait", "Waiting for earmark; Esc gives up")),
			WAITING_HINT_MS,
		);
		const deadline = setTimeout(() => {
			this.moveKeysToDraft(ctx);
			this.giveUp();
			safely(() => ctx.ui.notify("earmark's screen did not start in time. Try again.", "error"));
		}, installation.waitSeconds.screen * 1000);
		this.stopCatching = () => {
			this.stopCatching = undefined;
			clearTimeout(hint);
			clearTimeout(deadline);
			stopListening();
			safely(() => ctx.ui.setStatus("earmark-wait", undefined));
		};
	}

	/** Once the wait is over: what no screen has taken goes to the draft. */
	returnKeys(ctx: ExtensionContext): void {
		this.stopCatching?.();
		if (!this.shown) this.moveKeysToDraft(ctx);
		this.hasGivenUp = false;
	}

	private moveKeysToDraft(ctx: ExtensionContext): void {
		const text = this.typed.replace(/\x1b(?:\[[0-?]*[@-~]|O?.)?|[^\x1b]\x7f|[\x00-\x1f\x7f]/g, "");
		this.typed = "";
		if (text) safely(() => ctx.ui.pasteToEditor(text));
	}

	/** The screen that is waited for will not be shown. */
	private giveUp(): void {
		this.stopCatching?.();
		this.hasGivenUp = true;
		this.typed = "";
	}

	private keep(data: string): void {
		// Key releases and the like, which only pi asked the terminal for.
		this.typed += data.replace(/\x1b\[[\d;:<?]*[uMm]|\x1b\[[\d;]*:\d+[A-Z~]/g, "");
	}

	async show(ctx: ExtensionContext, request: object): Promise<object> {
		if (this.shown) throw new Error("An earmark screen is already open.");
		if (this.hasGivenUp) return { result: null };
		this.prepare();
		const screen = (this.shown = this.standby!);
		this.standby = undefined;
		this.catchKeys(ctx);
		try {
			const ready = await within(installation.waitSeconds.screen, screen.ready);
			if (this.hasGivenUp || ready === undefined) return { result: null };
			if (!ready) return await screen.outcome;
			// As an overlay, or the draft's cursor would jump to its end.
			return await ctx.ui.custom<object>(
				(tui, _theme, keys, done) => {
					const deleteKeys = keys.getKeys("app.session.delete");
					this.lend(tui, screen, { ...request, deleteKeys, canSwitch: true }).then(done, (error) =>
						done({ error: String(error) }),
					);
					return { render: () => [], invalidate() {} };
				},
				{ overlay: true },
			);
		} finally {
			screen.child.close();
			this.shown = undefined;
			if (screen.hasTakenRequest) this.typed = "";
			this.returnKeys(ctx);
			this.prepare();
		}
	}

	private async lend(tui: any, screen: Standby, request: object): Promise<object> {
		if (tui.terminal.kittyProtocolActive) {
			// A late key release would reach the screen as Escape.
			const keep = (data: unknown) => this.keep(String(data));
			process.stdin.on("data", keep);
			await tui.terminal.drainInput(300, 50);
			process.stdin.off("data", keep);
		}
		// Lets pi put the overlay up, and deal out the keys that came together with the shortcut.
		await new Promise(setImmediate);
		if (this.hasGivenUp) return { result: null };
		this.stopCatching?.();
		const ignore = () => {};
		process.on("SIGINT", ignore);
		// In raw mode not even Ctrl+C would end the wait for a process that is stuck.
		const deadline = setTimeout(() => {
			if (!screen.hasTakenRequest) screen.child.kill("SIGKILL");
		}, installation.waitSeconds.screen * 1000);
		let outcome: any;
		try {
			tui.stop({ preserveScreen: true });
			// Raw in between too, so that early keys are neither echoed nor turned into signals.
			process.stdin.setRawMode(true);
			screen.child.hold(true);
			screen.child.send({ ...request, typed: this.typed });
			outcome = await screen.outcome;
			if (outcome.died) writeSync(1, TERMINAL_RESET);
			process.stdin.setRawMode(false);
			return outcome;
		} finally {
			clearTimeout(deadline);
			process.off("SIGINT", ignore);
			if (!this.closed) {
				tui.start();
				// Fullscreen mode stays blank unless forced; in regular mode, forcing wipes the scrollback.
				// Not `requestRender`: one that was pending when pi stopped would swallow it, and all later ones.
				tui.renderNow(outcome?.died || tui.mode !== "regular");
			}
		}
	}

	/** Resolves once the terminal is free. */
	async close(): Promise<void> {
		this.closed = true;
		this.stopCatching?.();
		this.standby?.child.kill("SIGKILL");
		this.shown?.child.kill("SIGTERM");
		await this.shown?.outcome;
	}
}
