"""Which key runs which action, after the user's settings and the host's have had their say."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from earmark.text import _
from earmark_tui.shell import keynames
from earmark_tui.state.screen import Screen

# With Alt, these edit the text or begin a terminal's own sequences.
_TAKEN_WITH_ALT = "bdf[]O"


class Target(Protocol):
    """What keys act on: the picker."""

    @property
    def screen(self) -> Screen: ...

    def tell(self, text: str, style: str) -> None: ...


P = TypeVar("P", bound=Target)


class Action(NamedTuple, Generic[P]):
    # As written in the settings.
    name: str
    # Separated by spaces. Where text is typed, a plain character needs Alt, or the `more` key before it.
    keys: str
    label: str
    run: Callable[[P], object]
    when: Callable[[P], object]
    # Its word in the footer, which may depend on what is selected.
    hint: str | Callable[[P], str] = ""
    # False if it does not concern the selection, and so need not wait for a search.
    needs_rows: bool = True
    # False if the `more` menu need not list it, since the footer does or everyone knows it.
    in_menu: bool = True


def is_character(key: str) -> bool:
    return len(key) == 1 or key == "space"


class Keymap(Generic[P]):
    def __init__(
        self,
        groups: Mapping[str, Sequence[Action[P]]],
        chosen: Mapping[str, Any],
        delete_keys: Sequence[str] = (),
    ) -> None:
        self.groups = groups
        self.actions = {action.name: action for group in groups.values() for action in group}
        self.keys = {name: action.keys.split() for name, action in self.actions.items()}
        # What could not be used in the settings.
        self.problems: list[str] = []
        rebound = {}
        if hosts := [key for key in map(keynames.parse, delete_keys) if key]:
            rebound = {name: [*hosts, *filter(is_character, self.keys[name])] for name in ("delete", "erase")}
        rebound |= self._read(chosen)
        self.keys |= rebound
        self._by_key: dict[str, list[Action[P]]] = {}
        # A key that the person chose wins over another action's default.
        for name in dict.fromkeys((*reversed(rebound), *self.actions)):
            for key in self.keys[name]:
                self._by_key.setdefault(key, []).append(self.actions[name])

    def dispatch(self, picker: P, key: str) -> None:
        screen = picker.screen
        if screen.intercept(key):
            return
        bound = self._bound(picker, key)
        action = self.available(picker, bound)
        if action is None and screen.edit(key):
            return
        if action := action or self.available(picker, self._behind_alt(key)):
            action.run(picker)
        elif (bound or self._behind_alt(key)) and screen.current and key.startswith(("ctrl+", "alt+")):
            picker.tell(_("That does not apply to what is selected."), "warning")

    def needs_rows(self, picker: P, key: str) -> bool:
        bound = self._bound(picker, key) or self._behind_alt(key)
        first = self.available(picker, bound)
        return first.needs_rows if first else any(action.needs_rows for action in bound)

    def available(self, picker: P, actions: Iterable[Action[P]]) -> Action[P] | None:
        return next((action for action in actions if action.when(picker)), None)

    def characters(self, picker: P) -> dict[str, Action[P]]:
        """What each plain character would do on the current screen."""
        found = {
            key: self.available(picker, bound) for key, bound in self._by_key.items() if is_character(key)
        }
        return {key: action for key, action in found.items() if action}

    def labels(self, name: str, *, is_typing: bool) -> list[str]:
        """The ways to run an action, the handiest first."""
        keys = self.keys[name]
        if not is_typing:
            return [keynames.label(key) for key in keys]
        characters = list(filter(is_character, keys))[:1]
        direct = [key for key in keys if not is_character(key)]
        direct = direct or [f"alt+{key}" for key in characters if key not in _TAKEN_WITH_ALT]
        leaders = [keynames.label(key) for key in self.keys["more"] if not is_character(key)][:1]
        return [
            *map(keynames.label, direct),
            *(f"{leader} {keynames.label(key)}" for leader in leaders for key in characters),
        ]

    def _bound(self, picker: P, key: str) -> list[Action[P]]:
        if picker.screen.field and is_character(key):
            return []
        return self._by_key.get(key, [])

    def _behind_alt(self, key: str) -> list[Action[P]]:
        bare = key.removeprefix("alt+")
        return self._by_key.get(bare, []) if bare != key and is_character(bare) else []

    def _read(self, chosen: Mapping[str, Any]) -> dict[str, list[str]]:
        rebound = {}
        for spelt, value in chosen.items():
            name = spelt.strip().lower().replace("_", "-")
            spellings = value if isinstance(value, list) else [value]
            keys = [keynames.parse(key) if isinstance(key, str) else None for key in spellings]
            if name not in self.actions:
                self.problems.append(_("picker.keys: there is no action named {name}.", name=repr(spelt)))
            elif None in keys or "ctrl+c" in keys:
                self.problems.append(
                    _(
                        "picker.keys: {key} cannot be used for {name}. Write keys like ctrl+k, alt+x or f5.",
                        key=repr(value),
                        name=name,
                    )
                )
            else:
                rebound[name] = [key for key in keys if key]
        return rebound
