"""The picker's translations, and the words for an item's kind, state, age and size."""

from pathlib import Path

from earmark import clock
from earmark.context.block import approximate_tokens
from earmark.item import Item
from earmark.text.clean import one_line
from earmark.text.translate import _, later

_home = str(Path.home())

_NAMES = {
    "user": later("you"),
    "assistant": later("assistant"),
    "decision": later("decision"),
    "gotcha": later("gotcha"),
    "todo": later("TODO"),
    "note": later("note"),
    "session": later("session"),
    "fact": later("fact"),
    "lesson": later("lesson"),
    "plan": later("plan"),
    "task": later("task"),
    "progress": later("progress"),
    "handoff": later("handoff"),
    "message": later("message"),
    "conversation": later("conversation"),
    "directory": later("directory"),
    "person": later("by you"),
    "model": later("by the model"),
    **dict.fromkeys(("open", "pending"), later("to do")),
    **dict.fromkeys(("active", "in_progress"), later("active")),
    **dict.fromkeys(("done", "closed"), later("done")),
    "blocked": later("blocked"),
    "cancelled": later("cancelled"),
    "abandoned": later("abandoned branch"),
    "link": later("a link"),
    # What happened to a record.
    **dict.fromkeys(("added", "found"), later("added")),
    **dict.fromkeys(("edited", "updated"), later("edited")),
    "superseded": later("superseded"),
    "confirmed": later("confirmed"),
    **dict.fromkeys(("tagged", "marked"), later("tagged")),
    "pinned": later("pinned"),
    "unpinned": later("unpinned"),
    "moved": later("moved"),
    "forgotten": later("deleted"),
    "restored": later("restored"),
}


def use_home(home: Path) -> None:
    """Sets the folder that is written as `~`, which in the demo is not the user's."""
    global _home
    _home = str(home)


def name(word: str) -> str:
    """A kind, role, author or status in the interface's language."""
    return _(_NAMES[word]) if word in _NAMES else one_line(word).replace("_", " ")


def kind_of(item: Item) -> str:
    if item.kind == "conversation" and item.agent:
        return one_line(item.agent)
    return name(item.role or item.kind)


def ago(time: int) -> str:
    age = clock.age(time)
    return _("now") if age == "now" else _("{age} ago", age=age)


def size_of(*texts: str) -> str:
    return _("~{count} tokens", count=f"{sum(map(approximate_tokens, texts)):,}")


def folder(path: str) -> str:
    return one_line("~" + path[len(_home) :] if f"{path}/".startswith(f"{_home}/") else path)


def joined(*parts: str | None) -> str:
    return " · ".join(one_line(part) for part in parts if part)


def provenance(item: Item) -> str:
    """Who said or recorded it, when and where."""
    saved = clock.parse(item.details.get("saved_at"))
    return joined(
        kind_of(item),
        item.author and name(item.author),
        None if item.time is None else clock.to_local(item.time),
        None if saved is None else _("saved {time}", time=clock.to_local(saved)),
        item.session_name or (_("unnamed") if item.role else None),
        item.cwd and folder(item.cwd),
        item.branch,
    )
