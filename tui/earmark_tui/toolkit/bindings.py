"""The key table as prompt_toolkit's bindings. Of those that apply to a key, the last one added wins."""

from collections.abc import Callable
from functools import partial

from prompt_toolkit.application import get_app
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys

from earmark.errors import EarmarkError
from earmark.text import _
from earmark_tui.keys.keymap import Action
from earmark_tui.shell import keynames
from earmark_tui.state.browser import COMPLETION_KEYS
from earmark_tui.state.field import EDITING_KEYS, ROW_KEYS
from earmark_tui.state.picker import Picker


@Condition
def _is_whole_key() -> bool:
    """Keys are fed one at a time, so none waits to become a chord, and Esc only waits inside Alt+key."""
    return not get_app().key_processor.input_queue


def key_presses(key: str) -> list[KeyPress]:
    return [KeyPress(name if len(name) == 1 else Keys(name)) for name in keynames.to_toolkit(key)]


class Bindings(KeyBindings):
    def __init__(self, picker: Picker) -> None:
        super().__init__()
        self._picker = picker
        keymap = picker.keymap
        # Any other key is ignored, unless it is a character.
        self.known = {*keymap.known_keys, *EDITING_KEYS, *COMPLETION_KEYS}
        for key in self.known:
            self._bind(key, partial(self._is_unused, key), partial(self._refuse, key))
            for action in reversed(keymap.actions_of(key)):
                self._bind(key, partial(keymap.applies, picker, key, action), partial(self._run, action))
            self._bind(key, partial(self._is_overridden, key), partial(self._run_override, key))
        for key, step in ROW_KEYS.items():
            self._bind(key, partial(self._is_editors, key), partial(self._move_rows, step))
        self._bind("ctrl+z", partial(self._is_editors, "ctrl+z"), lambda: get_app().current_buffer.undo())

        @self.add(Keys.BracketedPaste)
        def _paste(event: KeyPressEvent) -> None:
            picker.screen.paste(event.data)

    def _bind(self, key: str, when: Callable[[], bool], run: Callable[[], None]) -> None:
        # An action is no step in the undo of the text.
        add = self.add(
            *keynames.to_toolkit(key),
            filter=Condition(when),
            eager=_is_whole_key,
            save_before=lambda event: False,
        )
        add(lambda event: run())

    def _run(self, action: Action[Picker]) -> None:
        try:
            action.run(self._picker)
        except (EarmarkError, OSError) as error:
            self._picker.fail(error)

    def _is_unused(self, key: str) -> bool:
        field = self._picker.screen.field
        return field is None or not field.edits_with(key)

    def _refuse(self, key: str) -> None:
        picker = self._picker
        if picker.keymap.actions_of(key) and picker.screen.current and key.startswith(("ctrl+", "alt+")):
            picker.tell(_("That does not apply to what is selected."), "warning")

    def _is_overridden(self, key: str) -> bool:
        return key in self._picker.screen.overrides()

    def _run_override(self, key: str) -> None:
        self._picker.screen.overrides()[key]()

    def _is_editors(self, key: str) -> bool:
        picker = self._picker
        return not self._is_unused(key) and picker.keymap.action_for(picker, key) is None

    def _move_rows(self, step: int) -> None:
        if field := self._picker.screen.field:
            field.move_rows(step)
