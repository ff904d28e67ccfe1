"""Transcripts that Copilot CLI 1.0.102 and Qwen Code 0.24.4 wrote against a scripted model.

Their system prompts, paths and figures of usage are blanked, and repeats of bookkeeping are left out.
"""

import json
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "history/recorded"
_PLACES = {
    "copilot-scripted": ".copilot/session-state/e2fd5f5a-384a-49a6-b65b-40e789336cd3/events.jsonl",
    "copilot-interactive": ".copilot/session-state/df31a530-9336-49d3-8c85-9e89dde6d19c/events.jsonl",
    "qwen-scripted": ".qwen/projects/app/chats/212b3795.jsonl",
    "qwen-subagent": ".qwen/projects/app/subagents/212b3795/agent-general-purpose.jsonl",
    "qwen-interactive": ".qwen/projects/app/chats/070095f5.jsonl",
}


def recorded(name, project):
    """Puts the transcript where its agent would have, as a conversation in the project."""
    path = Path.home() / _PLACES[name]
    path.parent.mkdir(parents=True, exist_ok=True)
    text = (_FOLDER / f"{name}.jsonl").read_text()
    path.write_text(text.replace("/PROJECT", str(project)).replace("/HOME", str(Path.home())))
    return path


def append(path, *records):
    with path.open("a") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
