// The keys that open the picker.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isKeyRelease, type KeyId, matchesKey } from "@earendil-works/pi-tui";
import { installation } from "./child.ts";

/** pi takes shortcuts before Python can be asked, so keys chosen since the installation are listened for. */
export class LaunchKeys {
	private wanted = installation.keys;
	private stopListening?: () => void;
	private isOpen = false;

	constructor(
		pi: ExtensionAPI,
		private readonly open: (ctx: ExtensionContext) => Promise<void>,
	) {
		for (const key of installation.keys)
			pi.registerShortcut(key as KeyId, {
				description: "Open earmark's picker and quote into the draft",
				handler: async (ctx) => (this.wanted.includes(key) ? this.launch(ctx) : undefined),
			});
	}

	use(keys: string[], ctx: ExtensionContext): void {
		this.wanted = keys;
		this.stopListening?.();
		const added = keys.filter((key) => !installation.keys.includes(key));
		if (!added.length || ctx.mode !== "tui") return;
		this.stopListening = ctx.ui.onTerminalInput((data) => {
			if (this.isOpen || isKeyRelease(data) || !added.some((key) => matchesKey(data, key as KeyId))) return;
			this.launch(ctx).catch(() => {});
			return { consume: true };
		});
	}

	private async launch(ctx: ExtensionContext): Promise<void> {
		this.isOpen = true;
		await this.open(ctx).finally(() => (this.isOpen = false));
	}
}
