"""`earmark doctor`: the library's checks, and those of the clipboard and the agents."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Literal

from earmark.memory import Memory
from earmark.present.reports import checkup_lines
from earmark_agent.connect.installer import connections, start_failure
from earmark_cli.console import add_json_flag, print_result
from earmark_cli.exit_status import DONE, FAILED
from earmark_tui.clipboard import route

_Level = Literal["ok", "note", "problem"]
_LEVEL_OF_STATE: dict[str, _Level] = {"connected": "ok", "not connected": "note", "held back": "note"}
_CHECKED = "Its settings are up to date, and the earmark that they name starts."


def configure_doctor(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fix",
        action="store_true",
        help="repair what can be repaired; a copy is kept first, and nothing is dropped",
    )
    add_json_flag(parser)
    parser.set_defaults(run=_doctor)


def _doctor(arguments: Namespace) -> int:
    with Memory() as memory:
        checkup = memory.doctor.check(fix=arguments.fix)
        checkup.add("Clipboard", *_clipboard())
        for level, message in _agents(memory):
            checkup.add("Agents", level, message)
    print_result(arguments, "\n".join(checkup_lines(checkup)), checkup.to_json())
    return FAILED if checkup.problems else DONE


def _clipboard() -> tuple[_Level, str]:
    name, is_confirmed = route()
    if is_confirmed:
        return "ok", f"copies with {name}"
    return "note", (
        f"Text is sent through {name}, which some terminals ignore. If nothing arrives, allow clipboard access "
        "in the terminal, or on a desktop install wl-clipboard or xclip."
    )


def _agents(memory: Memory) -> Iterator[tuple[_Level, str]]:
    present = [connection for connection in connections(memory.paths) if connection.state != "absent"]
    failure = None
    if any(connection.state == "connected" for connection in present):
        failure = start_failure(memory.paths)
    for _, title, state, advice in present:
        if state == "connected" and failure:
            yield "problem", f"{title}: {failure} Install earmark anew, and run `earmark install`."
        else:
            yield _LEVEL_OF_STATE.get(state, "problem"), f"{title}: {state}. {advice or _CHECKED}"
    if not present:
        yield "note", "None was found. Once one is installed, run `earmark install`."
