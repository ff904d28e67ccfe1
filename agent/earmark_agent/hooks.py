"""Answering the hooks of Claude Code, Codex and Gemini CLI: briefing, per-prompt recall and the handoff."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.errors import Refused
from earmark.history.homes import CLAUDE, CODEX, GEMINI
from earmark.history.records import without_spans
from earmark.system.project import find_project

if TYPE_CHECKING:
    from earmark.context.hooked import HookSession
    from earmark.memory import Memory

EVENTS = {
    CLAUDE: ("SessionStart", "UserPromptSubmit", "SessionEnd"),
    CODEX: ("SessionStart", "UserPromptSubmit", "SessionEnd"),
    GEMINI: ("SessionStart", "BeforeAgent", "SessionEnd"),
}

# Past 10,000 UTF-16 units Claude Code gives the model only a preview. Codex cuts out the middle past 2,500
# tokens, which it takes to be four bytes each. Gemini CLI states no limit.
_LIMIT = 10_000


def answer(agent: str, event: Mapping[str, Any]) -> dict[str, Any]:
    """The hook's output, which is empty when there is nothing to tell."""
    name, source, told = event.get("hook_event_name"), _text(event, "source") or "startup", ""
    with _opened(agent, event) as (memory, session):
        # Gemini CLI resumes a conversation without the briefing that opened it. The next prompt brings it.
        has_forgotten = agent == GEMINI and (_was_compressed(memory, event) or source == "resume")
        if has_forgotten:
            session.compacted()
        if name == "SessionStart":
            told = "" if has_forgotten else session.start(source)
        elif name == "SessionEnd":
            try:
                session.end()
            finally:
                _keep(memory, agent, _text(event, "transcript_path"))
        else:
            # `gemini -p` puts our briefing in front of the prompt.
            told = session.prompt(without_spans(_text(event, "prompt"), ("hook_context",)))
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": told}} if told else {}


def note_unheard(agent: str, event: Mapping[str, Any]) -> None:
    """The answer came too late for the agent, so later prompts must not count on it."""
    with _opened(agent, event) as (_, session):
        session.compacted()


@contextlib.contextmanager
def _opened(agent: str, event: Mapping[str, Any]) -> Iterator[tuple["Memory", "HookSession"]]:
    from earmark.context.hooked import HookSession
    from earmark.memory import Memory

    session_id, transcript = _text(event, "session_id"), _text(event, "transcript_path") or None
    if event.get("hook_event_name") not in EVENTS.get(agent, ()) or not session_id:
        raise Refused(f"This is no hook event of {agent!r}. `earmark install AGENT` sets up the hooks.")
    weigh = _bytes if agent == CODEX else _utf16_units
    with Memory(_directory(agent, event)) as memory:
        yield memory, HookSession(memory, memory.search, agent, session_id, transcript, _LIMIT, weigh)


def _directory(agent: str, event: Mapping[str, Any]) -> Path:
    cwd = _text(event, "cwd") or "."
    if not os.path.isdir(cwd):
        raise Refused(f"The session's directory {cwd!r} does not exist, so it has no memory.")
    # Claude Code's directory follows its shell's. The session stays with the project that it began in,
    # unless it began in a plain folder above repositories, such as the home folder.
    start = os.environ.get("CLAUDE_PROJECT_DIR") if agent == CLAUDE else None
    if not (start and os.path.isdir(start)):
        return Path(cwd)
    begun, now = find_project(Path(start)), find_project(Path(cwd))
    return Path(cwd if now.root == begun.root or (now.git_dir and not begun.git_dir) else start)


def _was_compressed(memory: "Memory", event: Mapping[str, Any]) -> bool:
    """Whether Gemini CLI has written a recap since the last hook. Its PreCompress fires on every request."""
    import mmap

    from earmark.context.session_files import SessionFiles

    sizes = SessionFiles(memory.paths.cache / "told")
    key, transcript = (f"{GEMINI}-log", _text(event, "session_id")), _text(event, "transcript_path")
    before = sizes.get(*key).get("size")
    if not (os.path.isfile(transcript) and os.path.getsize(transcript)):
        return False
    with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as log:
        sizes.put(*key, size=len(log))
        return isinstance(before, int) and log.find(b'</state_snapshot>"', before) >= 0


def _keep(memory: "Memory", agent: str, transcript: str) -> None:
    """The transcript may expire before anything is next indexed."""
    if transcript and memory.settings["history.keepExpired"]:
        from earmark.search.keeping import keep_now

        with contextlib.suppress(FileNotFoundError):
            keep_now(memory, agent, transcript)


def _text(event: Mapping[str, Any], field: str) -> str:
    value = event.get(field)
    return value if isinstance(value, str) else ""


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2
