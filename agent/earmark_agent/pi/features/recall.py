"""/recall, /earmark and Alt+R: find something and put it into the draft."""

from collections.abc import Sequence

from earmark.errors import Refused
from earmark_agent.pi.feature import Command, Completion, Feature

_SUBCOMMANDS = {
    "save": "save the last answer",
    "status": "show the state of the saved messages",
    "help": "list earmark's commands",
}


class Recall(Feature):
    def commands(self) -> Sequence[Command]:
        return (
            Command("recall", "Search saved and past messages, and quote one into the draft", self._recall),
            Command(
                "earmark", "Search all memory (Alt+R); also save, status, help", self._earmark, self._complete
            ),
        )

    def _recall(self, text: str) -> None:
        if text:
            raise Refused("Usage: /recall")
        self._open("recall", "")

    def _earmark(self, text: str) -> str | None:
        name, _, rest = text.removeprefix("/").partition(" ")
        if name in self.host.commands.displaced:
            return self.host.commands.run(name, rest)
        if text not in _SUBCOMMANDS:
            self._open("earmark", text)
            return None
        from earmark_agent.pi.features import saved_dialogs

        if text == "help":
            return saved_dialogs.help_text(self.host)
        if text == "status":
            return saved_dialogs.status_text(self.memory)
        return saved_dialogs.save_last_answer(self.host)

    def _complete(self, text: str) -> list[Completion]:
        name, space, rest = text.partition(" ")
        displaced = self.host.commands.displaced
        if space and name in displaced:
            inner = self.host.commands.complete(name, rest)
            return [Completion(f"{name} {value}", description) for value, description in inner]
        own = [Completion(*subcommand) for subcommand in _SUBCOMMANDS.items()]
        return own + [Completion(name, f"earmark's /{name}") for name in displaced]

    def _open(self, command: str, query: str) -> None:
        if self.host.mode == "tui":
            if quote := self.host.screen("picker", query=query):
                self.host.paste(quote)
        elif self.host.mode == "rpc":
            from earmark_agent.pi.features.saved_dialogs import Dialogs

            Dialogs(self.host).run(query)
        else:
            raise Refused(
                f"/{command} needs pi's interactive (TUI) or RPC mode, and is not available in "
                f"{self.host.mode} mode. In a script, use `earmark search` and `earmark quote`."
            )


FEATURE = Recall
