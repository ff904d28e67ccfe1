"""Answering the hooks of Claude Code, Codex and Gemini CLI: briefing, per-prompt recall and the handoff."""

import contextlib
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from earmark.errors import Refused
from earmark.history.homes import CLAUDE, CODEX, GEMINI

if TYPE_CHECKING:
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
    from earmark.context.hooked import HookSession
    from earmark.memory import Memory

    name, session_id = event.get("hook_event_name"), _text(event, "session_id")
    if name not in EVENTS.get(agent, ()) or not session_id:
        raise Refused(f"This is no hook event of {agent!r}. `earmark install AGENT` sets up the hooks.")
    transcript = _text(event, "transcript_path") or None
    with Memory(_text(event, "cwd") or None) as memory:
        weigh = _bytes if agent == CODEX else _utf16_units
        session = HookSession(memory, memory.search, agent, session_id, transcript, limit=_LIMIT, weigh=weigh)
        told = ""
        if agent == GEMINI and transcript and _was_compressed(memory, session_id, transcript):
            session.compacted()
        if name == "SessionStart":
            source = _text(event, "source") or "startup"
            # Gemini CLI resumes a conversation without the briefing that opened it.
            told = session.start("compact" if (agent, source) == (GEMINI, "resume") else source)
        elif name == "SessionEnd":
            try:
                session.end()
            finally:
                _keep(memory, agent, transcript)
        else:
            told = session.prompt(_text(event, "prompt"))
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": told}} if told else {}


def _was_compressed(memory: "Memory", session_id: str, transcript: str) -> bool:
    """Whether Gemini CLI has written a recap since the last hook. Its PreCompress fires on every request."""
    import mmap

    from earmark.context.session_files import SessionFiles

    sizes = SessionFiles(memory.paths.cache / "told")
    key = (f"{GEMINI}-log", session_id)
    before = sizes.get(*key).get("size")
    if not os.path.isfile(transcript) or not os.path.getsize(transcript):
        return False
    with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as log:
        sizes.put(*key, size=len(log))
        return isinstance(before, int) and log.find(b'</state_snapshot>"', before) >= 0


def _keep(memory: "Memory", agent: str, transcript: str | None) -> None:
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
