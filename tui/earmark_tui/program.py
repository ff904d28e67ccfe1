"""Joins the picker's state, keys and drawing into a program that the shell can run."""

from typing import Self

from earmark.memory import Memory
from earmark_tui.draw.screen import draw
from earmark_tui.keys.keymap import Keymap
from earmark_tui.keys.table import GROUPS
from earmark_tui.request import Request
from earmark_tui.shell.frame import Frame
from earmark_tui.state.picker import Host, Picker
from earmark_tui.state.watcher import Watcher
from earmark_tui.wording import use_home


class PickerProgram(Picker):
    def __init__(self, memory: Memory, request: Request, host: Host) -> None:
        use_home(memory.paths.home)
        super().__init__(
            memory, request, Keymap(GROUPS, memory.settings["picker.keys"], request.delete_keys), host
        )

    def draw(self, frame: Frame) -> None:
        draw(self, frame)

    def start(self) -> None:
        Watcher(self).start()
        self.reload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.browser.note_query()
        if self.is_working:
            self.memory.saved.cancel_waits()
        self.worker.close()
