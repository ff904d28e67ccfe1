"""What Gemini CLI, Qwen Code and OpenCode add to a prompt. Their readers and their hooks take it off alike."""

from collections.abc import Iterable

from earmark.history.records import without_spans

_GEMINI_SPANS = ("session_context", "hook_context")
_QWEN_SPANS = ("system-reminder", "qwen:user-prompt-submit-context")
_ATTACHED_FILES = "--- Content from referenced files ---"
# Gemini CLI says this itself when a reply breaks off.
_NUDGE = "System: Please continue."
_SUBAGENT_OPENING = "You are a subagent spawned by another session.\n"


def gemini_prompt(sent: str) -> str:
    """Ids are derived from this text, so any further cleaning belongs in `without_nudge`."""
    typed = without_spans(sent, _GEMINI_SPANS)
    if _ATTACHED_FILES in typed:
        typed = typed.partition(_ATTACHED_FILES)[0].rstrip()
    return "" if typed.lstrip().startswith(("<session_context>", "<hook_context>")) else typed


def without_nudge(prompt: str) -> str:
    return "" if prompt == _NUDGE else prompt


def qwen_prompt(displayed: str | None, sent: Iterable[str]) -> str:
    """The text as displayed has only a placeholder for a long paste."""
    if displayed and "[Pasted Content " not in displayed:
        return displayed
    text = "\n".join(without_spans(part, _QWEN_SPANS) for part in sent)
    return text.partition(_ATTACHED_FILES)[0].strip()


def opencode_prompt(sent: str) -> str:
    return sent.removeprefix(_SUBAGENT_OPENING)
