"""The one shape that every source yields, its ids, and the markers of our quotes and blocks."""

import json
import os
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from earmark import clock
from earmark.kinds import kind_named

try:
    # The class that hashlib offers, without loading OpenSSL, which is a twentieth of a search.
    from _blake2 import blake2b as blake2b
except ImportError:
    from hashlib import blake2b as blake2b

ROLES = ("user", "assistant")

ID_LENGTH = 16
BY_MEANING = "by meaning"
SHORT_ID_LENGTH = 8

MESSAGE_QUOTE_TAG = "recalled_message"
MEMORY_QUOTE_TAG = "recalled_memory"
BLOCK_TAG = "memory"
# How the block opens in which a digest stands.
DIGEST_MARK = f"<{BLOCK_TAG} digest="
MESSAGE_QUOTE_NOTICE = "The user intentionally recalled and quoted the saved message above."
MEMORY_QUOTE_NOTICE = "The user intentionally recalled and quoted the memory above."


class Item(NamedTuple):
    """Anything that can be searched, previewed and quoted. Fields that do not apply keep their default."""

    id: str
    kind: str
    # The whole text, title included: what is searched, shown and quoted.
    text: str
    time: int | None = None
    role: str | None = None
    cwd: str | None = None
    agent: str | None = None
    session: str | None = None
    session_name: str | None = None
    # The git branch that it was said or recorded on.
    branch: str | None = None
    # Who made a record: "person" or "model".
    author: str | None = None
    key: str | None = None
    # Of TODOs, plans, tasks and progress; "abandoned" for a message off its conversation's active branch.
    status: str | None = None
    tags: tuple[str, ...] = ()
    pinned: bool = False
    # A file that it cites has changed or gone.
    stale: bool = False
    # Of a saved message: its id in the transcript, which stays valid as an alias.
    message_id: str | None = None
    # What only its kind has, as JSON values.
    details: Mapping[str, Any] = MappingProxyType({})
    # Set where it is not in its kind's store, as a decision is that was made while the notes were off.
    other_store: str | None = None

    @property
    def store(self) -> str:
        return self.other_store or kind_named(self.kind).store

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID_LENGTH]

    @property
    def is_by_meaning(self) -> bool:
        """Whether a search gave it for its meaning, and not for its words."""
        return self.details.get("found") == BY_MEANING

    @property
    def abandoned(self) -> bool:
        return self.status == "abandoned"

    @property
    def command_line(self) -> str:
        """Of a command, whose text goes on with the error if it failed."""
        return self.text[: self.details.get("error_at")].strip()

    @property
    def is_global(self) -> bool:
        """Whether it is a record that holds in every project. It then has no `cwd`."""
        return "global" in self.details

    def where_it_holds(self) -> list[str]:
        """And why it may not hold here, in the words that a model and a list get."""
        details, found = self.details, []
        if self.is_global:
            found.append("global")
        if "overridden_by" in details:
            found.append("overridden here")
        if "unmerged_branch" in details:
            found.append(f"from unmerged branch {details['unmerged_branch']}")
        if "outdated_by" in details:
            found.append(f"possibly outdated by {details['outdated_by'][:SHORT_ID_LENGTH]}")
        return found

    def to_json(self) -> dict[str, Any]:
        """The public form, as `--json` and the tools give it. Every field is always present."""
        fields = self._asdict()
        del fields["other_store"]
        return fields | {
            "time": None if self.time is None else clock.to_iso(self.time),
            "tags": list(self.tags),
            "details": dict(self.details),
        }

    def pack(self) -> str:
        """A compact ASCII form for our own stores."""
        fields = self._asdict() | {"details": dict(self.details)}
        for name, default in self._field_defaults.items():
            if fields[name] == default:
                del fields[name]
        return json.dumps(fields)

    @classmethod
    def unpack(cls, packed: str) -> "Item":
        fields = json.loads(packed)
        fields["tags"] = tuple(fields.get("tags", ()))
        return cls(**fields)


def random_id() -> str:
    return os.urandom(ID_LENGTH // 2).hex()


def derived_id(*parts: object) -> str:
    """An id that is the same for the same parts, on any machine."""
    joined = "\0".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return blake2b(joined, digest_size=ID_LENGTH // 2).hexdigest()


def message_id(agent: str, role: str, time: int, text: str) -> str:
    """Leaves the session out, so that a fork's copy is the same message."""
    return derived_id(agent, role, time, text)


# Quoted text has no raw "<", and a block no raw tag of its own, so each pattern stops at the next opening
# and unclosed tags cost linear time. A block starts or ends a line; `<memory>` in a sentence is just a word.
_INSIDE_BLOCK = rf"(?:[^<]++|<(?!/?{BLOCK_TAG}[ >]))*+"
_OUR_TEXT = (
    rf"<({MESSAGE_QUOTE_TAG}|{MEMORY_QUOTE_TAG}) [^<>]*>[^<]*</\1>"
    rf"(?:\s*(?:{re.escape(MESSAGE_QUOTE_NOTICE)}|{re.escape(MEMORY_QUOTE_NOTICE)}))?\s*"
    rf"|(?:^<{BLOCK_TAG}(?: [^<>]*)?>|<{BLOCK_TAG}(?: [^<>]*)?>(?=\r?\n)|{DIGEST_MARK}[^<>]*>(?=\r))"
    rf"{_INSIDE_BLOCK}</{BLOCK_TAG}>\s*"
)
_BREAK = r"(?:\r\n?+|\n)"
# Its first paragraph, and then its sections, which hold no blank line. The last has one line.
_UNCLOSED_DIGEST = (
    rf'{DIGEST_MARK}"\w+">(?!{_INSIDE_BLOCK}</{BLOCK_TAG}>){_BREAK}[^\r\n]*+'
    rf"(?:{_BREAK}{{2}}(?:Source: |## (?!More\b))[^\r\n]*+(?:{_BREAK}[^\r\n]++)*+)*+"
    rf"(?:{_BREAK}{{2}}## More(?:{_BREAK}`earmark show [^\r\n]*+)?)?"
)


def _with_closed_digests(text: str) -> str:
    """A paste may have been cut short."""
    return re.sub(_UNCLOSED_DIGEST, rf"\g<0>\n</{BLOCK_TAG}>", text) if DIGEST_MARK in text else text


def without_our_text(text: str) -> str:
    """Cuts our quotes and `<memory>` blocks, which would otherwise be found again as new messages."""
    text = _with_closed_digests(text)
    if "</recalled_" not in text and f"</{BLOCK_TAG}>" not in text:
        return text
    cut, count = re.subn(_OUR_TEXT, "", text, flags=re.MULTILINE)
    return cut.strip() if count else text


def with_empty_digests(text: str) -> str:
    """Leaves only their marks. A digest repeats other messages, whose purge would not find a copy of it."""
    if DIGEST_MARK not in text:
        return text
    return re.sub(
        rf'({DIGEST_MARK}"\w+">){_INSIDE_BLOCK}(?=</{BLOCK_TAG}>)', "\\1\n", _with_closed_digests(text)
    )
