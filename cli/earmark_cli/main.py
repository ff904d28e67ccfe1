"""The entry point: finds the command, runs it, and turns every failure into a message and an exit status."""

import atexit
import contextlib
import errno
import gc
import io
import os
import sys
from collections.abc import Callable

from earmark import __version__
from earmark.errors import Cancelled, NotFound, explain
from earmark_cli.exit_status import CANCELLED, DONE, FAILED, NOTHING_FOUND

# A hook that has nothing to say has no time to load `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


# The arguments that may hold the name of a file, whose bytes need not be valid text.
_PATH_ARGUMENTS = ("file", "project", "remote", "value")


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        # A short command would spend a twelfth of its time looking for garbage, while importing and at exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    _replace_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants.
        _drop_output()
        return DONE
    except (KeyboardInterrupt, Cancelled):
        return CANCELLED
    except Exception as error:
        if os.environ.get("EARMARK_DEBUG"):
            raise
        from earmark.text import printable

        message = explain(error)
        if problem := _output_problem():
            message = f"Standard output cannot be written: {problem}. Send it elsewhere, or free some space."
        with contextlib.suppress(OSError):
            print(f"earmark: {printable(message)}", file=sys.stderr)
        return NOTHING_FOUND if isinstance(error, NotFound) else FAILED
    return status


def _replace_closed_streams() -> None:
    """Python leaves a closed stream as None. Each gets a stand-in, and the one for output refuses writes."""
    # In this order, so that each takes its own number and no file that is opened later does.
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115


def _output_problem() -> str | None:
    """Why standard output takes nothing, if that is so."""
    try:
        sys.stdout.flush()
        if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stdout.buffer, io.BufferedWriter):
            # A large write that failed leaves nothing to flush.
            os.write(sys.stdout.fileno(), b"")
    except OSError as error:
        _drop_output()
        return "it is closed" if error.errno in (errno.EBADF, errno.EPIPE) else error.strerror
    return None


def _drop_output() -> None:
    """Python would try to write it again at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def visual() -> int:
    """`earmark-visual`. Gemini CLI hands over the terminal only to a program with "vi" or the like in its name."""
    return main(["edit", *sys.argv[1:]])


def _run(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in ("-h", "--help", "help"):
        return _help(arguments[1:])
    if first in ("-V", "--version"):
        print(f"earmark {__version__}")
        return DONE
    if not first or first.startswith("-"):
        return _run(["pick", *arguments])
    if run := _raw_runner(first, arguments[1:]):
        return run(arguments[1:])
    from earmark_cli.table import COMMANDS, build_parser

    if first not in COMMANDS:
        from earmark_cli.help import unknown_command

        raise unknown_command(arguments)
    parsed = _parse(build_parser(first), arguments[1:])
    _clean_words(parsed)
    return int(parsed.run(parsed) or DONE)


def _help(topic: list[str]) -> int:
    if topic and topic != ["all"]:
        return _run([*topic, "--help"])
    from earmark_cli.help import SHORT_HELP, all_commands

    print(all_commands() if topic else SHORT_HELP)
    return DONE


def _parse(parser: "ArgumentParser", arguments: list[str]) -> "Namespace":
    """A command whose default `takes_free_text` names a list of words also accepts `->` or `-v` in it."""
    parsed, extra = parser.parse_known_args(arguments)
    if not extra:
        return parsed
    free_text = getattr(parsed, "takes_free_text", None)
    # Something like `--scoep` is more likely a misspelt flag than a thing to look for; `--` makes it text.
    has_unknown_flag = any(word.startswith("--") and word[2:3].isalpha() for word in extra)
    if free_text is None or (has_unknown_flag and "--" not in arguments):
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    words = getattr(parsed, free_text) + [word for word in extra if word != "--"]
    setattr(parsed, free_text, sorted(words, key=arguments.index))
    return parsed


def _clean_words(parsed: "Namespace") -> None:
    """Replaces the bytes that are not valid text, except in the names of files."""
    from earmark.text import encodable  # `mcp` and `hook` start without it.

    for name, value in vars(parsed).items():
        if name in _PATH_ARGUMENTS:
            continue
        if isinstance(value, str):
            setattr(parsed, name, encodable(value))
        elif isinstance(value, list) and all(isinstance(word, str) for word in value):
            setattr(parsed, name, [encodable(word) for word in value])


def _raw_runner(name: str, arguments: list[str]) -> Callable[[list[str]], int] | None:
    """The function of a command that reads its own arguments. Only agents run bridge, hook and screen."""
    run: Callable[[list[str]], int]
    match name:
        case "bridge":
            from earmark_cli.commands.bridge import raw_bridge as run
        # The scripts' own call. argparse would take a half-typed `--` for its own.
        case "completions" if arguments[:1] == ["--after"]:
            from earmark_cli.completing import print_candidates as run
        case "edit" if set(arguments) - {"--draft"} and arguments[0] not in ("-h", "--help"):
            from earmark_cli.commands.edit import raw_edit as run
        case "hook":
            from earmark_cli.commands.hook import raw_hook as run
        # Without argparse, whose import would slow every client's start.
        case "mcp" if arguments in ([], ["--lean"]):
            from earmark_cli.commands.mcp import raw_mcp as run
        case "screen":
            from earmark_cli.commands.screen import raw_screen as run
        case _:
            return None
    return run
