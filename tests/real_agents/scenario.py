"""The steps, the same for every agent. They run inside the sandbox, and leave `outcomes.json` in its home."""

import json
import subprocess
import sys
import time
from pathlib import Path

from real_agents.agents import AGENTS
from real_agents.model import Model

PINNED = "Deploys go through the blue-green script"
RECALLED = "The kakapo exporter needs chunked writes or it crashes"
SEARCHED = "The staging database listens on port 6543"
PROMPT = "Why does the kakapo exporter crash? Mend it"
COMMAND = "sh check.sh"
ERROR = "error: the pelican buffer overflowed"
FILE, OLD, NEW = "exporter.ini", "write_strategy = whole_table", "write_strategy = chunks_of_500_rows"
ANSWER = "The exporter has its setting, and the export is whole again."
CITED_FILE, CITING = "money.py", "Amounts are whole cents and never floats"
MISTAKE, LESSON = "error: unrecognized subcommand 'bun'", "Call bun without the wrapper"

_CONVERSATION_SECONDS = 180
# A handoff may be finished in the background, after the agent has gone.
_HANDOFF_SECONDS = 2


class Failed(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Failed(complaint)


def run(*command):
    """Its output, which is also added to the log."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_CONVERSATION_SECONDS
    )
    with (Path.home() / "log.txt").open("a") as log:
        print("$", *command, f"\n{done.stdout}{done.stderr}", file=log)
    require(done.returncode == 0, f"`{' '.join(command[:2])}` exited with {done.returncode}")
    return done.stdout


def found(*arguments):
    return json.loads(run("earmark", "search", "--json", *arguments))


def _content(path):
    return path.read_bytes() if path.exists() else None


class Scenario:
    def __init__(self, agent):
        self.agent = agent
        self.model = Model(Path.home() / "requests.jsonl")
        self.work = []
        # Each file that installing changes: its content before, and after.
        self.before, self.installed = {}, {}

    def converse(self, prompt, script):
        """What the model heard, request by request."""
        self.model.script, self.model.heard = script, []
        run(*self.agent.command, prompt)
        require(self.model.heard, "the agent sent the model nothing")
        return self.model.heard

    def install(self):
        require(self.agent.version in run(self.agent.name, "--version"), "it is another version")
        Path(FILE).write_text(f"{OLD}\n")
        # An agent can lose the output of a command that ends at once.
        Path("check.sh").write_text(f"echo '{ERROR}'; sleep 0.3; exit 3\n")
        run("git", "init", "--quiet", "--initial-branch=main")
        run("git", "add", ".")
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Start")
        planned = [line.strip() for line in run("earmark", "install", "--dry-run").splitlines()]
        files = [Path(line.split(maxsplit=2)[2]) for line in planned if line.startswith("Would ")]
        self.before = {file: _content(file) for file in files}
        run("earmark", "install", "--yes")
        self.installed = {file: _content(file) for file in files}
        require(self.installed != self.before, "no file has changed")
        # Codex is told by a flag to do without the approval that doctor looks for.
        state = "held back" if self.agent.name == "codex" else "connected"
        require(f": {state}." in run("earmark", "doctor"), f"doctor does not call it {state}")
        run("earmark", "remember", "--pin", PINNED)
        run("earmark", "remember", RECALLED)
        run("earmark", "remember", SEARCHED)

    def briefing(self):
        agent = self.agent
        # The search comes last, since a model that answers at once can be ahead of the MCP connection.
        calls = [
            *agent.shell(COMMAND),
            *agent.edit(str(Path(FILE).resolve()), OLD, NEW),
            *agent.search("staging"),
        ]
        self.work = self.converse(PROMPT, [*calls, ANSWER])
        require(PINNED in self.work[0], "the first request lacks the pinned record")

    def recall(self):
        require(self.work and RECALLED in self.work[0], "the first request lacks the record for the prompt")
        require(self.work[-1].count(RECALLED) == 1, "the last request does not hold that record just once")

    def tool(self):
        require(self.work and SEARCHED not in self.work[0], "the model had the record before it searched")
        require(SEARCHED in self.work[-1], "the result of memory_search did not reach the model")

    def prompt(self):
        prompts = [item for item in found("--kind", "message", "") if item["role"] == "user"]
        # `opencode run` puts quotation marks round it.
        texts = [item["text"].strip('"') for item in prompts]
        require(texts == [PROMPT], f"the person is read as having said {texts}")
        require(prompts[0]["agent"] == self.agent.name, f"it is read as {prompts[0]['agent']}'s")
        checkup = run("earmark", "doctor")
        require("Skipped" not in checkup, "doctor tells of records that were skipped")
        require("changed its format" not in checkup, "doctor tells of a changed format")

    def failure(self):
        texts = [item["text"] for item in found("is:failed")]
        require(len(texts) == 1, f"the failed commands are {texts}")
        require(texts[0].startswith(COMMAND) and ERROR in texts[0], f"it is read as {texts[0]!r}")

    def edit(self):
        require(Path(FILE).read_text() == f"{NEW}\n", "the agent has not edited the file")
        texts = [item["text"] for item in json.loads(run("earmark", "why", f"{FILE}:1", "--json"))]
        require(texts == [f"{FILE}\n{NEW}"], f"the edits are {texts}")

    def handoff(self):
        time.sleep(_HANDOFF_SECONDS)
        first, *_ = self.converse("Where were we?", ["At the exporter."])
        missing = [text for text in (PROMPT, ANSWER, FILE) if text not in first]
        require(not missing, f"the next conversation was not told {missing}")

    def at_call(self):
        Path(CITED_FILE).write_text("CENTS = 100\n")
        Path("wrap").write_text(f'#!/bin/sh\necho "{MISTAKE}"; sleep 0.3; exit 2\n')
        Path("wrap").chmod(0o755)
        run("earmark", "remember", CITING, "--file", CITED_FILE)
        run("earmark", "remember", LESSON, "--key", "mistake:wrap/bun/unknown")
        agent = self.agent
        failing, reading = agent.shell("./wrap bun test"), agent.shell(f"cat {CITED_FILE}")
        if agent.read:
            reading = agent.read(str(Path(CITED_FILE).resolve()))
        heard = self.converse("Tidy up", [*failing, *reading, *failing, *reading, "Tidied."])
        counts = [(request.count(LESSON), request.count(CITING)) for request in heard]
        wanted = [(0, 0), (1, 0), (1, 1), (1, 1), (1, 1)]
        require(counts == wanted, f"the requests hold the lesson and the fact {counts} times")
        history = found("--kind", "command", "") + found("--kind", "message", "")
        repeats = [item["text"] for item in history if LESSON in item["text"] or CITING in item["text"]]
        require(not repeats, f"what was added is indexed in {repeats}")

    def uninstall(self):
        run("earmark", "doctor")
        rewritten = [file for file, content in self.installed.items() if _content(file) != content]
        run("earmark", "uninstall", "--yes")
        require(self.before, "nothing was installed")
        for file, before in self.before.items():
            if file in rewritten:
                # The agent keeps state of its own there.
                ours = str(Path(sys.executable).parent)
                require(file.exists() and ours not in file.read_text(), f"{file} is gone, or still names us")
            else:
                require(_content(file) == before, f"{file} is not as it was")


STEPS = (
    Scenario.install,
    Scenario.briefing,
    Scenario.recall,
    Scenario.tool,
    Scenario.prompt,
    Scenario.failure,
    Scenario.edit,
    Scenario.handoff,
    Scenario.at_call,
    Scenario.uninstall,
)


def main(key):
    scenario, complaints = Scenario(AGENTS[key]), {}
    for step in STEPS:
        try:
            step(scenario)
            complaints[step.__name__] = None
        except (Failed, subprocess.TimeoutExpired) as failure:
            complaints[step.__name__] = str(failure)
    (Path.home() / "outcomes.json").write_text(json.dumps(complaints))


if __name__ == "__main__":
    main(sys.argv[1])
