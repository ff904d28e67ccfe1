// Placed here by `earmark install pi` or `omp`, and removed by `earmark uninstall`.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

// A missing import or a factory that throws would stop pi from starting, so all else loads in here.
export default async function (pi: ExtensionAPI): Promise<void> {
	// Only oh-my-pi hands out its libraries.
	const agent = "typebox" in pi ? "omp" : "pi";
	try {
		(await import("./relay.ts")).relay(pi, agent);
	} catch (error) {
		const problem = `earmark's extension is damaged (${error}). Run \`earmark install ${agent}\` again.`;
		pi.on("session_start", (_event, ctx) =>
			ctx.hasUI ? ctx.ui.notify(problem, "warning") : console.error(problem),
		);
	}
}
