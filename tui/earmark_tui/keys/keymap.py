"""Which key runs which action, after the user's settings and the host's have had their say."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from earmark.present.keys import LAUNCH, action_name, can_bind, is_sent_as_another, parse
from earmark.text import _
from earmark_tui.shell import keynames
from earmark_tui.shell.keynames import is_character
from earmark_tui.state.screen import Screen

# With Alt, these edit the text or begin a terminal's own sequences.
_TAKEN_WITH_ALT = "bdf[]O"


class Target(Protocol):
    """What keys act on: the picker."""

    @property
    def screen(self) -> Screen: ...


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


class Keymap(Generic[P]):
    def __init__(
        self,
        groups: Mapping[str, Sequence[Action[P]]],
        chosen: Mapping[str, Any],
        delete_keys: Sequence[str] = (),
        *,
        is_inside_agent: bool = False,
    ) -> None:
        self.groups = groups
        self.actions = {action.name: action for group in groups.values() for action in group}
        self.keys = {name: action.keys.split() for name, action in self.actions.items()}
        # What could not be used in the settings.
        self.problems: list[str] = []
        rebound = {}
        if hosts := [key for key in map(parse, delete_keys) if key]:
            rebound = {name: [*hosts, *filter(is_character, self.keys[name])] for name in ("delete", "erase")}
        rebound |= self._read(chosen)
        self.keys |= rebound
        if not is_inside_agent:
            self.keys[LAUNCH] = []
        self._by_key: dict[str, list[Action[P]]] = {}
        # A key that the person chose wins over another action's default.
        for name in dict.fromkeys((*reversed(rebound), *self.actions)):
            for key in self.keys[name]:
                self._by_key.setdefault(key, []).append(self.actions[name])

    @property
    def known_keys(self) -> list[str]:
        return [*self._by_key, *(f"alt+{key}" for key in self._by_key if is_character(key))]

    def actions_of(self, key: str) -> list[Action[P]]:
        """The first that applies is taken. With Alt, a character runs what it would by itself."""
        bare = key.removeprefix("alt+")
        behind_alt = self._by_key.get(bare, []) if bare != key and is_character(bare) else []
        return self._by_key.get(key, []) + behind_alt

    def applies(self, picker: P, key: str, action: Action[P]) -> bool:
        return not self._is_for_field(picker, key, action) and bool(action.when(picker))

    def action_for(self, picker: P, key: str) -> Action[P] | None:
        return next((action for action in self.actions_of(key) if self.applies(picker, key, action)), None)

    def needs_rows(self, picker: P, key: str) -> bool:
        if first := self.action_for(picker, key):
            return first.needs_rows
        return any(
            action.needs_rows and not self._is_for_field(picker, key, action)
            for action in self.actions_of(key)
        )

    def characters(self, picker: P) -> dict[str, Action[P]]:
        """What each plain character would do on the current screen."""
        found = {}
        for key in filter(is_character, self._by_key):
            if action := next((action for action in self._by_key[key] if action.when(picker)), None):
                found[key] = action
        return found

    def labels(self, name: str, *, is_typing: bool) -> list[str]:
        """The ways to run an action, the handiest first."""
        keys = self.keys[name]
        if not is_typing:
            return [keynames.label(key) for key in keys]
        characters = list(filter(is_character, keys))[:1]
        direct = [key for key in keys if not is_character(key)]
        if not direct:
            with_alt = (f"alt+{key}" for key in characters if key not in _TAKEN_WITH_ALT)
            direct = [key for key in with_alt if key not in self.keys[LAUNCH]]
        leaders = [keynames.label(key) for key in self.keys["more"] if not is_character(key)][:1]
        return [
            *map(keynames.label, direct),
            *(f"{leader} {keynames.label(key)}" for leader in leaders for key in characters),
        ]

    def _is_for_field(self, picker: P, key: str, action: Action[P]) -> bool:
        field = picker.screen.field
        if field is None:
            return False
        return field.comes_first(key) or (field.edits_with(key) and key not in self.keys[action.name])

    def _read(self, chosen: Mapping[str, Any]) -> dict[str, list[str]]:
        rebound = {}
        for spelt, value in chosen.items():
            name = action_name(spelt)
            spellings = value if isinstance(value, list) else [value]
            keys = [parse(key) if isinstance(key, str) else None for key in spellings]
            if name not in self.actions:
                self.problems.append(_("picker.keys: there is no action named {name}.", name=repr(spelt)))
            elif not all(can_bind(name, key) for key in keys):
                self.problems.append(
                    _(
                        "picker.keys: {key} cannot be used for {name}. Write keys like ctrl+k, alt+x or f5.",
                        key=repr(value),
                        name=name,
                    )
                )
            elif twin := next(filter(is_sent_as_another, spellings), None):
                self.problems.append(
                    _(
                        "picker.keys: {key} cannot be used for {name}: terminals send it as {other}.",
                        key=repr(twin),
                        name=name,
                        other=keynames.label(parse(twin) or twin),
                    )
                )
            else:
                rebound[name] = [key for key in keys if key]
        return rebound
