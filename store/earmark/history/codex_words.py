"""The messages in Codex's records, and what Codex puts around them."""

import re
from typing import Any

from earmark.history.records import Record, mapping, sequence, texts
from earmark.item import ROLES
from earmark.text.clean import is_blank

# The three forms of a message. The model's also holds instructions, so an event's text is preferred.
EVENT, ITEM, MODEL = "e", "i", "m"
IMPORT_MARKER = "<EXTERNAL SESSION IMPORTED>"
PLAN = re.compile(r"(?s)<proposed_plan>\s*(.*?)\s*</proposed_plan>")

# Codex adds many kinds of context as a user's message, each a single element.
_ADDED_TEXT = (
    r"(?s)\s*(?:# AGENTS\.md instructions.*|</?image\b[^<>]*>"
    r"|<([a-z]{1,20}[_ ][\w ]{1,40}|skill)\b.*</\1>)\s*"
)
_ADDED_OPENINGS = (
    "<environment_context>",
    "<user_instructions>",
    "<permissions instructions>",
    "<skills_instructions>",
    "<recommended_plugins>",
    "Warning: apply_patch was requested via ",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged for potentially high-risk",
)
_IDE_REQUEST = "## My request for Codex:"
# What the editor or the app puts before the typed words.
_SURROUNDINGS = re.compile(
    r"(?s)\s*(?:<[a-z]+[-_]|# (?:Files |Context from |In app browser|Selected text|Chrome tabs|Applications ))"
    r".*?\n## My request(?: for Codex)?:"
)
_PLAN_OPENING = "A previous agent produced the plan below to accomplish the user's task."


def unwrap(role: str, text: str) -> tuple[str, str]:
    if role == "user":
        return _unwrap_prompt(text)
    if text == IMPORT_MARKER:
        return role, ""
    return role, PLAN.sub(r"\1", text)


def _unwrap_prompt(prompt: str) -> tuple[str, str]:
    if prompt.startswith(_PLAN_OPENING):
        return "assistant", prompt.partition("\n\n")[2].strip()
    if prompt.startswith(("<subagent_notification>", "<turn_aborted>", "<user_action>", "<heartbeat>")):
        return "user", ""
    before = _SURROUNDINGS.match(prompt)
    return "user", prompt[before.end() :].strip() if before else prompt


def speech_in(record_type: object, payload: Record) -> tuple[str, str, str] | None:
    """The form, role and text of a message. Ids are derived from this text, so further cleaning belongs in `unwrap`."""
    kind, item = payload.get("type"), mapping(payload.get("item"))
    role: Any
    if kind in ("user_message", "agent_message") and record_type == "event_msg":
        form, role = EVENT, "user" if kind == "user_message" else "assistant"
        parts = [part for part in texts(payload.get("message")) if not part.startswith(_ADDED_OPENINGS)]
    elif kind == "item_completed" and item.get("type") in ("UserMessage", "AgentMessage"):
        form, role = ITEM, "user" if item["type"] == "UserMessage" else "assistant"
        parts = texts(item.get("content"), ("text", "Text"))
    elif kind == "message" and payload.get("role") in ROLES:
        form, role = MODEL, payload["role"]
        parts = texts(payload.get("content"), ("input_text", "output_text"))
        if role == "user":
            parts = [part for part in parts if not _is_added(part)] if _may_be_typed(payload) else []
    else:
        return None
    text = "\n".join(parts)
    if role == "user" and _IDE_REQUEST in text and text.lstrip().startswith("#"):
        text = text.partition(_IDE_REQUEST)[2].strip()
    return None if is_blank(text) else (form, role, text)


def typed_words(prompt: str) -> str:
    """What the person typed of a prompt that a hook is given."""
    speech = speech_in("event_msg", {"type": "user_message", "message": prompt})
    role, words = _unwrap_prompt(speech[2] if speech else "")
    return words if role == "user" else ""


def summary_in(compacted: Record) -> str:
    """Empty where the provider did the compacting, and keeps its summary encrypted."""
    text = "".join(texts(compacted.get("message")))
    return text.partition("\n")[2] if text.startswith("Another language model") else text


def _is_added(part: str) -> bool:
    return part.lstrip().startswith(_ADDED_OPENINGS) or bool(re.fullmatch(_ADDED_TEXT, part))


def _may_be_typed(payload: Record) -> bool:
    """Recent releases say where each part of a message came from."""
    notes = mapping(payload.get("internal_chat_message_metadata_passthrough"))
    kinds = sequence(notes.get("content_item_kinds"))
    return not kinds or any(str(kind).startswith(("user.", "unknown")) for kind in kinds)
