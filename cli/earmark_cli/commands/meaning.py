"""`earmark meaning`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.errors import Refused
from earmark.memory import Memory
from earmark.text import counted
from earmark_cli.console import add_json_flag, add_vectors, open_memory, print_result, tell

if TYPE_CHECKING:
    from earmark.memory import MeaningState


def configure_meaning(parser: ArgumentParser) -> None:
    parser.epilog = (
        'With it, "voucher" finds a lesson about coupons, in searches and in what the model is told. '
        "A small English model runs on this machine. `on` fetches it once (91 MB), and needs the extra `meaning`."
    )
    parser.add_argument(
        "switch", nargs="?", choices=("on", "off"), type=str.lower, help="without one, say how it stands"
    )
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FOLDER",
        help="with `on`: use the model in this folder, and fetch nothing",
    )
    add_json_flag(parser)
    parser.set_defaults(run=_meaning)


def _meaning(arguments: Namespace) -> None:
    if arguments.model and arguments.switch != "on":
        raise Refused("--model goes with `on`: earmark meaning on --model FOLDER")
    with open_memory() as memory:
        switch = memory.meaning
        if arguments.switch == "on":
            fetching = f"Fetching {switch.DEFAULT_MODEL} (91 MB, Apache-2.0) from Hugging Face..."
            switch.turn_on(arguments.model, on_download=lambda: tell(fetching))
            add_vectors(memory)
        elif arguments.switch == "off":
            switch.turn_off()
        state = switch.state()
        lines = _when_on(state) if state.on else _when_off(memory)
        print_result(arguments, "\n".join(lines), state.to_json())


def _when_off(memory: Memory) -> list[str]:
    lines = ["Search by meaning is off. `earmark meaning on` turns it on."]
    if memory.meaning.has_fetched_model:
        lines.append(f"Its model is still in {memory.paths.default_model}, which you may delete.")
    return lines


def _when_on(state: "MeaningState") -> list[str]:
    if state.problem:
        return ["Search by meaning is on, but does not work.", state.problem]
    lines = [f"Search by meaning is on, with the model in {state.model}."]
    if not state.is_default:
        lines.append(
            "Recall was fitted for the default model, so with this one it may give too much or too little."
        )
    if state.waiting:
        lines.append(
            f"{counted(state.waiting, 'record')} here can be found only by words until `earmark index` runs."
        )
    return lines
