"""Joins the state and the key table into the two programs: the picker and the notes menu."""

from typing import Self

from earmark.memory import Memory
from earmark.present.menus import Menu
from earmark_tui.keys.keymap import Keymap
from earmark_tui.keys.table import GROUPS
from earmark_tui.request import Request
from earmark_tui.state.browser import Browser
from earmark_tui.state.commands import CommandBrowser, only_for_commands
from earmark_tui.state.dialogs import LossDialog, cancel_menu, leave, show
from earmark_tui.state.picker import Host, Picker
from earmark_tui.state.reader import open_conversation
from earmark_tui.state.watcher import Watcher


class _Program(Picker):
    def __init__(self, memory: Memory, request: Request, host: Host) -> None:
        chosen = memory.settings["picker.keys"]
        groups = only_for_commands(GROUPS) if request.wants_command else GROUPS
        keymap = Keymap(groups, chosen, request.delete_keys, is_inside_agent=request.is_inside_agent)
        super().__init__(memory, request, keymap, host)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.is_working:
            self.memory.cancel_waits()
        self.worker.close()


class PickerProgram(_Program):
    """Starts at the search."""

    def __init__(self, memory: Memory, request: Request, host: Host) -> None:
        super().__init__(memory, request, host)
        self.browser = CommandBrowser(self) if request.wants_command else Browser(self)
        self.screens = [self.browser]

    def start(self) -> None:
        Watcher(self, self.browser).start()
        self.reload()
        if self.request.at:
            open_conversation(self, self.request.at, ())

    def cancel(self) -> None:
        # A question that is asked while a change is being stored would stand in the way of its result.
        if isinstance(self.screen, LossDialog) or self.is_working:
            self.finish()
        else:
            leave(self)

    def __exit__(self, *exception: object) -> None:
        self.browser.note_query()
        super().__exit__(*exception)


class MenuProgram(_Program):
    """Starts at a menu."""

    def __init__(self, memory: Memory, menu: Menu, host: Host) -> None:
        super().__init__(memory, Request(), host)
        show(self, menu)

    def cancel(self) -> None:
        cancel_menu(self)
