"""The first screen when a shell asks for a command: only commands are listed, and Enter hands one over."""

from collections.abc import Mapping, Sequence

from earmark.errors import Refused
from earmark.text import _, later, printable
from earmark_tui.keys.keymap import Action
from earmark_tui.request import Outcome
from earmark_tui.state.browser import Browser
from earmark_tui.state.picker import Picker
from earmark_tui.views import View

# The actions that make sense here. Any that gives a quote would put that on the command line.
_ACTIONS = {
    *("open", "next-scope", "previous-scope", "later-query", "help", "accept", "back"),
    *("up", "down", "page-up", "page-down", "first", "last", "preview-up", "preview-down", "move-preview"),
}
_VIEW = View(
    later("Commands"),
    ("command",),
    later("The commands that your agents run will appear here."),
    hints=("open", "next-scope", "back", "help"),
)


def only_for_commands(groups: Mapping[str, Sequence[Action[Picker]]]) -> dict[str, list[Action[Picker]]]:
    return {
        title: [
            action if action.name in _ACTIONS else action._replace(when=lambda picker: False)
            for action in actions
        ]
        for title, actions in groups.items()
    }


class CommandBrowser(Browser):
    views: Mapping[str, View] = {"commands": _VIEW}

    def hint_words(self) -> Mapping[str, str]:
        return {"open": _("put it on the command line")}

    def accept(self) -> None:
        if self.current is None:
            return
        if self.current.details.get("is_cut"):
            self.picker.fail(Refused(_("This command is too long to have been kept whole.")))
        else:
            self.picker.finish(Outcome(printable(self.current.command_line)))
