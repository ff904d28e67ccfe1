"""Small changes that a menu and a command both offer, each with the words that report it."""

from earmark.arguments import SessionUpdate
from earmark.errors import NotFound
from earmark.item import Item
from earmark.memory import Memory
from earmark.stores.notes.location import stamp
from earmark.stores.saved.file import AlreadySaved
from earmark.text.clean import preview
from earmark.text.translate import _


def save_message(memory: Memory, message: Item) -> str:
    try:
        saved = memory.saving.save(message)
    except AlreadySaved as error:
        return str(error)
    return "\n".join(filter(None, [f"Saved: {preview(saved.text, 72)}", memory.saving.warning]))


def log_note(memory: Memory, text: str) -> str:
    session_id = memory.session.id if memory.session else None
    memory.notes.log.update(session_id, SessionUpdate(notes=[text]))
    return " ".join([_("Noted in this session's log."), *memory.notes.take_notices()])


def question_before_deleting_notes(memory: Memory) -> tuple[str, str]:
    """The question, and what follows from a yes."""
    path = memory.notes.required_path()
    # Nobody is asked about a file that is not there, or not ours to delete.
    if memory.notes.read().content is None and not stamp(path):
        raise NotFound(_("There is no {path}.", path=path))
    consequence = _("Its archive, backups, trash and search index entries go too. This cannot be undone.")
    consequence += " " + _("If you sync this project, the notes are erased on your other machines too.")
    return _("Delete {path}?", path=path.parent.resolve() / path.name), consequence


def delete_notes(memory: Memory) -> str:
    memory.removal.erase_notes()
    return _("Deleted {path} and earmark's copies of it.", path=memory.notes.path)
