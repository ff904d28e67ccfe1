"""/recall, /earmark and Alt+R: find something and put it into the draft."""

from collections.abc import Sequence

from earmark.errors import NotFound, Refused
from earmark.present.keys import launch_keys
from earmark.present.menus import saved_menu
from earmark_agent.pi.commands import Command, Completion
from earmark_agent.pi.dialogs import run_menu
from earmark_agent.pi.feature import Feature

_SUBCOMMANDS = {
    "save": "save the last answer",
    "status": "show the state of the saved messages",
    "help": "list earmark's commands",
}


class Recall(Feature):
    def commands(self) -> Sequence[Command]:
        search = "Search History, Saved, Memory and Tasks"
        if keys := launch_keys(self.memory.settings["picker.keys"]):
            search += f" ({keys[0].title()})"
        return (
            Command("recall", "Search the saved messages, and quote one into the draft", self._recall),
            Command("earmark", f"{search}; also save, status, help", self._earmark, self._complete),
        )

    def _recall(self, text: str) -> None:
        if text:
            raise Refused("Usage: /recall")
        self._open("recall", view="saved")

    def _earmark(self, text: str) -> str | None:
        name, _, rest = text.removeprefix("/").partition(" ")
        if name in self.host.commands.displaced:
            return self.host.commands.run(name, rest)
        if text not in _SUBCOMMANDS:
            self._open("earmark", query=text)
            return None
        if text == "help":
            return self._help()
        if text == "status":
            return self._status()
        return self._save_last_answer()

    def _help(self) -> str:
        commands = self.host.commands
        return "\n".join(
            [
                "Save a message of this conversation, and quote it into a draft in any other.",
                "A quote is never submitted for you, and the model sees a saved message in no other way.",
                "Deleting is not secure erasure.",
                "",
                *(f"/{command.name}: {command.description}" for command in commands.free),
                *(f"/earmark {name}: another extension has /{name}" for name in commands.displaced),
            ]
        )

    def _status(self) -> str:
        from earmark.present import status

        return status.saved_text(self.memory)

    def _save_last_answer(self) -> str:
        from earmark.present import actions

        answers = [
            message
            for message in self.memory.search.transcripts.live_messages()
            if message.role == "assistant"
        ]
        if not answers:
            raise NotFound("This conversation has no answer to save yet.")
        return actions.save_message(self.memory, answers[-1])

    def _complete(self, text: str) -> list[Completion]:
        name, space, rest = text.partition(" ")
        displaced = self.host.commands.displaced
        if space and name in displaced:
            inner = self.host.commands.complete(name, rest)
            return [Completion(f"{name} {value}", description) for value, description in inner]
        own = [Completion(*subcommand) for subcommand in _SUBCOMMANDS.items()]
        return own + [Completion(name, f"earmark's /{name}") for name in displaced]

    def _open(self, command: str, *, query: str = "", view: str = "all") -> None:
        if self.host.mode == "tui":
            outcome = self.host.screen("picker", query=query, view=view) or {}
            if outcome.get("switch"):
                self.host.switch(outcome["switch"])
            elif outcome.get("paste"):
                self.host.paste(outcome["paste"])
        elif self.host.mode == "rpc":
            run_menu(self.host, saved_menu(self.memory, query, self._help()))
        else:
            raise Refused(
                f"/{command} needs pi's interactive (TUI) or RPC mode, and is not available in "
                f"{self.host.mode} mode. In a script, use `earmark search` and `earmark quote`."
            )
