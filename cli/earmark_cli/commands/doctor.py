"""`earmark doctor`: the library's checks, and those of the clipboard and the agents."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from earmark.doctor.checkup import check_up
from earmark.doctor.finding import Finding, Level
from earmark.memory import Memory
from earmark.system.paths import Paths
from earmark.text.clean import counted, one_line
from earmark_agent.connect.installer import connections
from earmark_cli.console import add_json_flag, print_json, print_text
from earmark_cli.exit_status import DONE, FAILED
from earmark_tui.clipboard import route

_LEVEL_OF_STATE: dict[str, Level] = {"connected": "ok", "not connected": "note"}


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
        findings, repairs = check_up(memory, memory.search, fix=arguments.fix)
        findings += [("Import", Finding("problem", problem)) for problem in memory.start_problems]
        findings += [("Clipboard", _clipboard()), *(("Agents", finding) for finding in _agents(memory.paths))]
    problems = sum(finding.level == "problem" for _, finding in findings)
    if arguments.json:
        listed = [{"area": area, **finding.to_json()} for area, finding in findings]
        print_json({"ok": not problems, "findings": listed, "repairs": repairs})
    else:
        _show(findings, repairs, problems)
    return FAILED if problems else DONE


def _show(findings: list[tuple[str, Finding]], repairs: list[str], problems: int) -> None:
    for repair in repairs:
        print_text(f"{'fixed':<8} {one_line(repair)}")
    for area, finding in findings:
        level = finding.level.upper() if finding.level == "problem" else finding.level
        print_text(f"{level:<8} {area:<15} {one_line(finding.message)}{' [--fix]' if finding.fix else ''}")
    fixable = any(finding.fix for _, finding in findings)
    advice = " `earmark doctor --fix` repairs what is marked [--fix]." if fixable else ""
    print_text(f"\n{counted(problems, 'problem') if problems else 'No problems'}.{advice}")


def _clipboard() -> Finding:
    name, is_confirmed = route()
    if is_confirmed:
        return Finding("ok", f"copies with {name}")
    return Finding(
        "note",
        f"Text is sent through {name}, which some terminals ignore. If nothing arrives, allow clipboard access "
        "in the terminal, or on a desktop install wl-clipboard or xclip.",
    )


def _agents(paths: Paths) -> Iterator[Finding]:
    present = [connection for connection in connections(paths) if connection.state != "absent"]
    for _, title, state, advice in present:
        yield Finding(_LEVEL_OF_STATE.get(state, "problem"), f"{title}: {state}. {advice or ''}")
    if not present:
        yield Finding("note", "None was found. Once one is installed, run `earmark install AGENT`.")
