"""Only for `earmark notes forget`, until it calls `present.actions`."""

from earmark.memory import Memory
from earmark.present import actions
from earmark.present.menus import Confirm


class NotesMenu:
    def __init__(self, memory: Memory, search: object) -> None:
        self._memory = memory

    def forgetting(self) -> Confirm:
        question, consequence = actions.question_before_deleting_notes(self._memory)
        return Confirm(question, lambda: actions.delete_notes(self._memory), consequence)  # type: ignore[arg-type,return-value]
