"""What a prompt's hook must know of Claude Code's prompts: which words are the person's, and which were taken back."""

import mmap
from collections.abc import Iterator

from earmark.history import claude_words as words
from earmark.history.records import Record, mapping, parse_object, string, texts

# The share of a prompt that an amended copy still has, at its start and its end.
_RESENT = 0.7


def typed_words(prompt: str) -> str:
    text = words.prompt_in({}, prompt)
    role, typed = words.unwrap("user", text)
    return typed if role == "user" else words.plan_feedback(text)


def prompts_taken_back(log: mmap.mmap, since: int, prompt: str) -> set[str]:
    """Their ids, by what was written from the offset `since` on, and by the `prompt` that is about to be.

    No hook is told of an Esc or a rewind, and the transcript shows one only with the prompt after it.
    So the latest is inferred, from a prompt that has no answer or is being sent again.
    """
    dropped, kept = set(), set()
    is_answered, is_latest = False, True
    # While passing an abandoned branch: the entry that the prompt after it hangs on.
    parent: str | None = None
    for offset, record in _last_first(log):
        if parent is None and offset < since:
            break
        if record.get("uuid") == parent:
            parent = None
        if record.get("type") == "assistant" and parent is None:
            is_answered = True
        prompt_id = _prompt_id(record)
        if prompt_id is None:
            continue
        if parent is not None:
            dropped.add(prompt_id)
            continue
        parent = string(record.get("parentUuid")) or ""
        if is_answered and not (is_latest and _is_resent(record, prompt)):
            kept.add(prompt_id)
        else:
            dropped.add(prompt_id)
        is_latest = is_latest and not is_answered
    return dropped - kept


def _prompt_id(record: Record) -> str | None:
    """Tools' results and reminders have that of their turn too."""
    is_prompt = record.get("type") == "user" and not record.get("isMeta") and _text(record)
    return string(record.get("promptId")) if is_prompt else None


def _text(record: Record) -> str:
    return " ".join(texts(mapping(record.get("message")).get("content")))


def _is_resent(record: Record, prompt: str) -> bool:
    """A rewind puts the prompt back into the editor, which only the terminal has."""
    earlier = _text(record)
    unchanged = _common_start(earlier, prompt) + _common_start(earlier[::-1], prompt[::-1])
    return record.get("entrypoint") == "cli" and unchanged >= _RESENT * len(earlier)


def _common_start(one: str, other: str) -> int:
    """Its length."""
    differences = (at for at, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differences, min(len(one), len(other)))


def _last_first(log: mmap.mmap) -> Iterator[tuple[int, Record]]:
    """Each line's offset and record."""
    end = len(log)
    while end > 0:
        start = log.rfind(b"\n", 0, end - 1) + 1
        yield start, parse_object(log[start:end])
        end = start
