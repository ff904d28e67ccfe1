// Starting earmark's processes, and speaking JSON lines with them.
import { type ChildProcess, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";

interface Installation {
	// Those of pi and oh-my-pi that were connected.
	agents: string[];
	command: string[];
	// What earmark offered when it was installed, so that pi's start need not wait for Python.
	keys: string[];
	commands: { name: string; description: string }[];
	tools: string[];
	// The longest that pi waits for us, at each of these moments.
	waitSeconds: { start: number; prompt: number; shutdown: number; screen: number; silence: number };
}

export const installation: Installation = JSON.parse(
	readFileSync(new URL("./earmark.json", import.meta.url), "utf8"),
);

const KEPT_STDERR = 2000;

/** A process that reads and writes JSON lines, and exits at the end of its input. */
export class Child {
	/** Settles with the reason, in words, once the process has gone. */
	readonly ended: Promise<string>;
	private process?: ChildProcess;

	constructor(subcommand: string, detached: boolean, onMessage: (message: any) => void) {
		let stderr = "";
		// `spawn` throws for some causes, and emits an error for others.
		this.ended = new Promise<string>((resolve, reject) => {
			const [program, ...options] = installation.command;
			this.process = spawn(program, [...options, subcommand], { detached });
			this.process.on("error", reject);
			this.process.on("close", (code, signal) =>
				resolve(signal ? `ended by ${signal}` : stderr.trim().split("\n").pop() || `exit status ${code}`),
			);
		}).catch((error) => error.message);
		// A broken pipe means that the process has gone, which `ended` reports.
		for (const pipe of this.pipes) pipe.on("error", () => {});
		this.process?.stderr?.on("data", (chunk) => (stderr = (stderr + chunk).slice(-KEPT_STDERR)));
		if (this.process?.stdout) readLines(this.process.stdout, onMessage);
	}

	private get pipes(): any[] {
		return this.process?.stdio ?? [];
	}

	send(message: object): void {
		this.process?.stdin?.write(`${JSON.stringify(message)}\n`);
	}

	/** Whether the process keeps pi from exiting. */
	hold(held: boolean): void {
		// In Bun, a child's standard input has neither method.
		for (const handle of [this.process, ...this.pipes]) held ? handle?.ref?.() : handle?.unref?.();
	}

	close(): void {
		this.process?.stdin?.end();
		this.hold(false);
	}

	kill(signal: NodeJS.Signals): void {
		this.process?.kill(signal);
	}
}

// Not `readline`, which also breaks lines at U+2028.
function readLines(stream: Readable, onMessage: (message: any) => void): void {
	let unfinished = "";
	stream.setEncoding("utf8").on("data", (chunk: string) => {
		const lines = chunk.split("\n");
		lines[0] = unfinished + lines[0];
		unfinished = lines.pop()!;
		for (const line of lines) safely(() => onMessage(JSON.parse(line)));
	});
}

/** For timers and streams' handlers, where an exception would end pi. */
export function safely(work: () => void): void {
	try {
		work();
	} catch {}
}

/** The work's result, or undefined if it fails or is late. The work itself goes on. */
export async function within<T>(seconds: number, work: Promise<T>): Promise<T | undefined> {
	let timer: NodeJS.Timeout;
	const late = new Promise<undefined>(
		(resolve) => (timer = setTimeout(() => resolve(undefined), seconds * 1000)),
	);
	return Promise.race([work.catch(() => undefined), late]).finally(() => clearTimeout(timer));
}
