"""The one table of kinds. Every list of kinds, every view and every tool's schema derives from it."""

from typing import Literal, NamedTuple

from earmark.text.translate import later

# The stores, as `Backend.store_of` knows them.
SAVED = "saved"
HISTORY = "history"
NOTES = "notes"
WORKSPACE = "workspace"
INSTRUCTIONS = "instructions"

# What a model may do with a kind. `policy.py` applies it.
#   never        nothing
#   if allowed   search and read it, if the user has turned on history.modelSearch
#   on request   search, read and change it with its tools
#   unasked      the same, and it is recalled when it bears on a prompt
ModelAccess = Literal["never", "if allowed", "on request", "unasked"]


class Kind(NamedTuple):
    name: str
    # Where one is kept, unless the item says otherwise.
    store: str
    # For people. Translate it where it is shown.
    label: str
    # The picker's views that list it, besides All.
    views: tuple[str, ...] = ()
    model: ModelAccess = "never"
    # A person can make one from a single text.
    is_creatable: bool = False
    # Its first line is a title.
    has_title: bool = False
    # False for what is listed only in the trash or among links.
    is_searched: bool = True
    # Something that an agent did, as opposed to said. It cannot be saved.
    is_action: bool = False


_MEMORY = ("memory",)
_TASKS = ("tasks",)

TABLE = (
    Kind("saved", SAVED, later("saved message"), ("saved", "history")),
    Kind("message", HISTORY, later("message"), ("history",), model="if allowed"),
    Kind("command", HISTORY, later("command"), ("history",), model="if allowed", is_action=True),
    Kind("edit", HISTORY, later("file edit"), ("history",), model="if allowed", is_action=True),
    Kind("fact", WORKSPACE, later("fact"), _MEMORY, model="unasked", is_creatable=True),
    Kind("lesson", WORKSPACE, later("lesson"), _MEMORY, model="unasked", is_creatable=True),
    Kind("decision", NOTES, later("decision"), _MEMORY, model="unasked", is_creatable=True, has_title=True),
    Kind("gotcha", NOTES, later("gotcha"), _MEMORY, model="unasked", is_creatable=True, has_title=True),
    Kind("todo", NOTES, later("TODO"), _TASKS, model="unasked", is_creatable=True),
    Kind("note", NOTES, later("note"), _MEMORY, model="unasked", is_creatable=True),
    Kind("session", NOTES, later("session"), _MEMORY, model="on request", has_title=True),
    Kind("plan", WORKSPACE, later("plan"), _TASKS, model="unasked", is_creatable=True, has_title=True),
    Kind("task", WORKSPACE, later("task"), _TASKS, model="unasked", is_creatable=True),
    Kind("progress", WORKSPACE, later("progress"), _MEMORY, model="unasked"),
    Kind("handoff", WORKSPACE, later("handoff"), _MEMORY, model="on request"),
    Kind("instruction", INSTRUCTIONS, later("instruction"), _MEMORY),
    Kind("link", WORKSPACE, later("a link"), model="on request", is_searched=False),
    Kind("conversation", HISTORY, later("conversation"), has_title=True, is_searched=False),
    Kind("directory", HISTORY, later("directory"), is_searched=False),
)
_BY_NAME = {kind.name: kind for kind in TABLE}


def kind_named(name: str) -> Kind:
    """A name that the table lacks has no store, and can do nothing."""
    return _BY_NAME.get(name) or Kind(name, store="", label=name, is_searched=False)


def kinds_in_store(*stores: str) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if kind.is_searched and kind.store in stores)


def kinds_in_view(view: str) -> tuple[str, ...]:
    return tuple(kind.name for kind in TABLE if view in kind.views)


# What a search can find.
KINDS = tuple(kind.name for kind in TABLE if kind.is_searched)
# What comes from a conversation.
HISTORY_KINDS = kinds_in_store(SAVED, HISTORY)
ACTION_KINDS = tuple(kind.name for kind in TABLE if kind.is_action)
MESSAGE_KINDS = tuple(name for name in HISTORY_KINDS if name not in ACTION_KINDS)
NOTE_KINDS = kinds_in_store(NOTES)
RECORD_KINDS = kinds_in_store(WORKSPACE)
# What earmark keeps for a project: all but messages, actions and instructions.
PROJECT_KINDS = kinds_in_store(NOTES, WORKSPACE)
# What someone chose to keep: all but the transcripts.
KEPT_KINDS = tuple(name for name in KINDS if _BY_NAME[name].store != HISTORY)
# What tells of a conversation, and so repeats what other items say.
SUMMARY_KINDS = ("handoff", "session")
# What holds for long enough to go into an instruction file.
PROMOTED_KINDS = ("fact", "lesson", "decision", "gotcha", "note")
CREATABLE_KINDS = tuple(kind.name for kind in TABLE if kind.is_creatable)
