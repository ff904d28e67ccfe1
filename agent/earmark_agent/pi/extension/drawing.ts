// How earmark's tool calls and quiet lines look in pi's transcript. Drawing cannot wait for Python.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";

export const ENTRY_TYPE = "earmark";

export function registerDrawing(pi: ExtensionAPI, isOurTool: (name: string) => boolean): void {
	// Apart from the tools themselves, since a resumed session is drawn before those are registered.
	// oh-my-pi lacks the first two.
	pi.registerToolRenderer?.((name, next) => (isOurTool(name) ? toolRenderers(name) : next()));
	pi.registerEntryRenderer?.(ENTRY_TYPE, ({ data }: any, _options, theme) => {
		return new Text(theme.fg("dim", inert(data?.line)), 1, 0);
	});
	pi.registerMessageRenderer(ENTRY_TYPE, ({ details, content }: any, { expanded }, theme) => {
		const text = expanded ? `${details?.line}\n${content}` : details?.line;
		return new Text(theme.fg("dim", inert(text)), 1, 0);
	});
}

function toolRenderers(name: string): object {
	return {
		renderCall: (_args: unknown, theme: any) => new Text(theme.fg("toolTitle", theme.bold(name)), 0, 0),
		renderResult(result: any, { expanded }: any, theme: any, { isError }: any) {
			const text = (!expanded && result.details?.summary) || result.content[0]?.text;
			return new Text(theme.fg(isError ? "error" : "muted", inert(text)), 0, 0);
		},
	};
}

/** Session files and stored text may hold codes that a terminal would act on. */
function inert(text: unknown): string {
	return String(text ?? "").replace(/[\x00-\x09\x0b-\x1f\x7f-\x9f]/g, " ");
}
