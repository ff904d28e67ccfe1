"""The entry point: finds the command, runs it, and turns every failure into a message and an exit status.

A command's module offers `configure_NAME(parser)`, which adds the arguments and sets the default `run` to a
function that takes the parsed arguments and returns an exit status, or None for success. A command that must
not exit on a usage error offers `raw_NAME(arguments) -> int` instead. Only the module in use is imported.
"""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from earmark import __version__
from earmark.errors import Cancelled, NotFound, Refused, explain

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

DONE = 0
NOTHING_FOUND = 1
FAILED = 2
CANCELLED = 130


class Command(NamedTuple):
    module: str
    summary: str


GROUPS = {
    "Find and quote": {
        "pick": Command("pick", "open the picker (the default)"),
        "search": Command("search", "list the best matches"),
        "show": Command("items", "print one item"),
        "quote": Command("items", "print items as a quote"),
        "save": Command("items", "save a message, by default this directory's latest answer"),
        "forget": Command("items", "unsave, trash or hide an item"),
        "restore": Command("items", "bring back what was forgotten"),
    },
    "Remember": {
        "remember": Command("remember", "store a fact or a lesson"),
        "record": Command("remember", "edit, confirm, pin, tag, count or clear records"),
        "notes": Command("notes", "read and write this directory's pi.md"),
        "todo": Command("todo", "list and tick the TODOs of pi.md"),
        "decision": Command("log", "record and list decisions"),
        "plan": Command("plan", "make and follow plans"),
        "task": Command("plan", "add and finish the tasks of a plan"),
        "progress": Command("log", "record milestones with their evidence"),
        "handoff": Command("log", "read or write the summary for the next session"),
        "link": Command("link", "link items and follow the links"),
        "events": Command("log", "list the changes to this project's memory"),
    },
    "Agents": {
        "install": Command("install", "connect an agent"),
        "uninstall": Command("install", "disconnect an agent"),
        "context": Command("context", "print what a new session's model would be told"),
        "trust": Command("trust", "let the model read memory files that came with a clone"),
        "tool": Command("tool", "call a model tool"),
        "mcp": Command("mcp", "serve the tools over MCP on standard input and output"),
        "edit": Command("edit", "act as an agent's editor and add a quote to its draft"),
    },
    "Upkeep": {
        "status": Command("status", "show what is stored, and where"),
        "index": Command("status", "read new conversations into the search index"),
        "config": Command("config", "show or change settings"),
        "doctor": Command("doctor", "check the stores and the installation, and repair them"),
        "export": Command("transfer", "write everything durable as JSON lines or Markdown"),
        "import": Command("transfer", "merge an export or a Keepwise database"),
        "sync": Command("sync", "exchange this project's memory through a git remote"),
        "completions": Command("completions", "print the completion script for a shell"),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
# Run by agents, not by people.
_INTERNAL = {name: Command(name, "") for name in ("bridge", "screen", "hook")}


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        # A short command would spend a twelfth of its time looking for garbage, while importing and at exit.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except (KeyboardInterrupt, Cancelled):
        return CANCELLED
    except Exception as error:
        if os.environ.get("EARMARK_DEBUG"):
            raise
        from earmark.text.clean import printable

        print(f"earmark: {printable(explain(error))}", file=sys.stderr)
        return NOTHING_FOUND if isinstance(error, NotFound) else FAILED
    return status


def _run(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in ("-h", "--help", "help"):
        if len(arguments) > 1:
            return _run([*arguments[1:], "--help"])
        print(overview())
        return DONE
    if first in ("-V", "--version"):
        print(f"earmark {__version__}")
        return DONE
    name, rest = ("pick", arguments) if first[:1] in ("", "-") else (first, arguments[1:])
    if raw := getattr(_module(name), f"raw_{name}", None):
        return int(raw(rest))
    parsed = _parse(build_parser(name), rest)
    return int(parsed.run(parsed) or DONE)


def _parse(parser: "ArgumentParser", arguments: list[str]) -> "Namespace":
    """A command whose default `takes_free_text` names a list of words also accepts `->` or `-v` in it."""
    parsed, extra = parser.parse_known_args(arguments)
    free_text = getattr(parsed, "takes_free_text", None)
    # Something like `--scoep` is a misspelt flag sooner than a thing to look for; `--` makes it text.
    is_text = "--" in arguments or not any(word.startswith("--") and word[2:3].isalpha() for word in extra)
    if extra and not (free_text and is_text):
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    if extra and free_text:
        words = [*getattr(parsed, free_text), *(word for word in extra if word != "--")]
        setattr(parsed, free_text, sorted(words, key=arguments.index))
    return parsed


def _module(name: str) -> ModuleType:
    command = COMMANDS.get(name) or _INTERNAL.get(name)
    if command is None:
        from difflib import get_close_matches

        close = get_close_matches(name, COMMANDS, n=1)
        hint = f"Did you mean `earmark {close[0]}`?" if close else "To search, use `earmark search WORDS`."
        raise Refused(f"There is no command {name!r}. {hint} `earmark --help` lists them all.")
    return import_module(f"earmark_cli.commands.{command.module}")


def build_parser(name: str) -> "ArgumentParser":
    from argparse import ArgumentParser, HelpFormatter

    summary = (COMMANDS | _INTERNAL)[name].summary
    # No abbreviations: each one would become a flag that has to keep working.
    parser = ArgumentParser(
        prog=f"earmark {name}",
        description=f"{summary[:1].upper()}{summary[1:]}.",
        allow_abbrev=False,
        # Each added argument makes a formatter, which would import shutil just to learn the terminal's width.
        formatter_class=lambda prog: HelpFormatter(prog, width=80),
    )
    unmeasured = parser.formatter_class
    if configure := getattr(_module(name), f"configure_{name}", None):
        configure(parser)
    if parser.formatter_class is unmeasured:
        parser.formatter_class = HelpFormatter
    return parser


def overview() -> str:
    lines = [
        "earmark: local memory for people who work with coding agents",
        "",
        "  earmark --demo       try the picker on invented data",
        "  earmark              search your own conversations and notes",
        "  earmark install pi   then press Alt+R inside pi",
    ]
    for title, group in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:<12} {command.summary}" for name, command in group.items())]
    lines += [
        "",
        "`earmark COMMAND --help` explains a command.",
        "Exit status: 0 done, 1 nothing found, 2 error, 130 cancelled.",
    ]
    return "\n".join(lines)
