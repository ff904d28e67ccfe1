// Lends pi's terminal to a screen of earmark's TUI, whose process has done its imports in advance.
import { writeSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import { Child, installation, within } from "./child.ts";

// Mouse reporting off, cursor on, main screen: what a killed screen could not do itself.
const TERMINAL_RESET = "\x1b[?1000l\x1b[?1003l\x1b[?1015l\x1b[?1006l\x1b[?25h\x1b[?1049l";

/** A process that says when it is ready, shows one screen, gives its outcome and exits. */
class Standby {
	readonly child: Child;
	readonly ready: Promise<unknown>;
	readonly outcome: Promise<any>;
	gone = false;

	constructor() {
		const ready = Promise.withResolvers<boolean>();
		const outcome = Promise.withResolvers<object>();
		// Not detached: it needs pi's controlling terminal, and the signal of a resize.
		this.child = new Child("screen", false, (message) =>
			message.ready ? ready.resolve(true) : outcome.resolve(message),
		);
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
	private stopCatching?: () => void;
	private closed = false;

	prepare(): void {
		if (this.closed || this.shown) return;
		if (!this.standby || this.standby.gone) this.standby = new Standby();
	}

	/** Keys typed from now on are meant for the coming screen, not for the draft. */
	catchKeys(ctx: ExtensionContext): void {
		this.stopCatching ??= ctx.ui.onTerminalInput((data) => {
			// Whoever presses Escape or Ctrl+C has tired of waiting, and gets the keyboard back.
			const givesUp = matchesKey(data, "escape") || matchesKey(data, "ctrl+c");
			if (givesUp) this.stopCatching?.();
			this.keep(givesUp ? "\x03" : data);
			return { consume: true };
		});
	}

	releaseKeys(): string {
		const typed = this.typed;
		this.stopCatching?.();
		this.stopCatching = undefined;
		this.typed = "";
		return typed;
	}

	private keep(data: string): void {
		// Key releases and the like, which only pi asked the terminal for.
		this.typed += data.replace(/\x1b\[[\d;:<?]*[uMm]|\x1b\[[\d;]*:\d+[A-Z~]/g, "");
	}

	async show(ctx: ExtensionContext, request: object): Promise<object> {
		if (this.shown) throw new Error("An earmark screen is already open.");
		this.prepare();
		const screen = (this.shown = this.standby!);
		this.standby = undefined;
		this.catchKeys(ctx);
		try {
			const ready = await within(installation.waitSeconds.screen, screen.ready);
			if (ready === undefined) throw new Error("earmark's screen did not start in time. Try again.");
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
			this.releaseKeys();
			screen.child.close();
			this.shown = undefined;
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
		const ignore = () => {};
		process.on("SIGINT", ignore);
		tui.stop({ preserveScreen: true });
		// Raw in between too, so that early keys are neither echoed nor turned into signals.
		process.stdin.setRawMode(true);
		screen.child.hold(true);
		screen.child.send({ ...request, typed: this.releaseKeys() });
		const outcome = await screen.outcome;
		if (outcome.died) writeSync(1, TERMINAL_RESET);
		process.stdin.setRawMode(false);
		process.off("SIGINT", ignore);
		if (!this.closed) {
			tui.start();
			// Fullscreen mode stays blank unless forced; in regular mode, forcing wipes the scrollback.
			// Not `requestRender`: one that was pending when pi stopped would swallow it, and all later ones.
			tui.renderNow(outcome.died || tui.mode !== "regular");
		}
		return outcome;
	}

	/** Resolves once the terminal is free. */
	async close(): Promise<void> {
		this.closed = true;
		this.standby?.child.kill("SIGKILL");
		this.shown?.child.kill("SIGTERM");
		await this.shown?.outcome;
	}
}
