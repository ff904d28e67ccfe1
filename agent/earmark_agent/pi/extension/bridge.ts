// Numbered calls to the session's Python process, each with the news of the conversation.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Child, installation } from "./child.ts";

interface Waiting {
	resolve(result: any): void;
	reject(error: Error): void;
}

/** One process. Once it has ended, every call fails with the reason. */
export class Bridge {
	problem?: string;
	private readonly child: Child;
	private readonly waiting = new Map<number, Waiting>();
	private calls = 0;
	private questions = 0;
	private watchdog?: NodeJS.Timeout;
	private sent: unknown[] = [];

	constructor(private readonly act: (action: string, args: any) => unknown) {
		// Detached, or Ctrl+C and a closed terminal would end it before it hears of the shutdown.
		this.child = new Child("bridge", true, (message) => this.receive(message));
		this.child.hold(false);
		this.child.ended.then((reason) => {
			this.problem ??= `earmark is not running (${reason}).`;
			this.giveUp(this.problem);
		});
	}

	call(name: string, args: object, ctx?: ExtensionContext): Promise<any> {
		return new Promise((resolve, reject) => {
			if (this.problem) throw new Error(this.problem);
			const id = ++this.calls;
			this.child.send({ id, call: name, arguments: args, session: ctx && this.news(ctx) });
			this.waiting.set(id, { resolve, reject });
			if (!this.watchdog) this.watch();
		});
	}

	close(): void {
		this.giveUp("The session has ended.");
		this.child.close();
	}

	private giveUp(reason: string): void {
		for (const call of this.waiting.values()) call.reject(new Error(reason));
		this.waiting.clear();
		this.watch();
	}

	/** Runs a clock while the process owes an answer, and is not itself waiting for the person. */
	private watch(): void {
		clearTimeout(this.watchdog);
		this.watchdog = undefined;
		// Unheld, Node would find nothing to wait for, and `pi -p` would exit without answering.
		this.child.hold(this.waiting.size > 0);
		if (this.waiting.size <= this.questions) return;
		this.watchdog = setTimeout(() => {
			this.problem = "earmark did not answer in time, and was stopped.";
			this.child.kill("SIGKILL");
		}, installation.waitSeconds.silence * 1000).unref();
	}

	private async receive(message: any): Promise<void> {
		if (message?.question) return this.answer(message);
		if (message?.action) return void (await this.outcome(message));
		const call = this.waiting.get(message?.id);
		if (!call) return;
		this.waiting.delete(message.id);
		this.watch();
		if (message.error) call.reject(new Error(message.error));
		else call.resolve(message.result);
	}

	private async answer(message: any): Promise<void> {
		this.questions++;
		this.watch();
		const outcome: any = await this.outcome(message);
		const text = message.action === "screen" && outcome.result?.result?.paste;
		// The process would have asked for this paste, but has died while its screen was open.
		if (text && this.problem) await this.outcome({ action: "paste", arguments: { text } });
		this.child.send({ answer: message.question, ...outcome });
		this.questions--;
		this.watch();
	}

	private async outcome(message: any): Promise<object> {
		try {
			return { result: await this.act(message.action, message.arguments) };
		} catch (error) {
			return { error: error instanceof Error ? error.message : String(error) };
		}
	}

	/** The session, with only those entries of its branch that the process does not have yet. */
	private news({ sessionManager: session }: ExtensionContext): object {
		const branch = session.getBranch();
		let kept = 0;
		while (kept < branch.length && branch[kept].id === this.sent[kept]) kept++;
		this.sent = branch.map((entry) => entry.id);
		return {
			id: session.getSessionId(),
			name: session.getSessionName(),
			file: session.getSessionFile(),
			folder: session.getSessionDir(),
			kept,
			entries: branch.slice(kept).map((entry) => this.slim(entry)),
		};
	}

	/** Tool output, images and thinking are most of a session's bytes, and earmark reads none of them. */
	private slim(entry: any): object {
		if (entry.type !== "message") return entry;
		const { role, timestamp, synthetic, content, details, stopReason, toolName, toolCallId, isError } =
			entry.message ?? {};
		const message: any = { role, timestamp, synthetic, stopReason, toolName, toolCallId, isError };
		if (role === "user" || role === "assistant") {
			const wanted = (block: any) => block?.type === "text" || block?.type === "toolCall";
			message.content = Array.isArray(content) ? content.filter(wanted) : content;
		}
		if (installation.tools.includes(toolName)) message.details = details;
		return { ...entry, message };
	}
}
