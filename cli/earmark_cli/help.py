"""What `earmark` says about its commands."""

import shlex
from difflib import get_close_matches

from earmark.errors import Refused
from earmark_cli.table import COMMANDS, GROUPS

_TITLE = "earmark: local memory for people who work with coding agents"

# It has to fit a terminal of 24 lines, with the prompts before and after it.
SHORT_HELP = f"""\
{_TITLE}

  earmark                    open the picker; add --demo for invented data
  earmark install            connect your agents; then press Alt+R in pi

History: what was said, run and edited
  earmark search WORDS       list the best matches; is:failed, file:PATH
  earmark sessions           list your conversations
  earmark continue           pick up the last one; --in AGENT carries it over
  earmark why FILE:LINE      find the request behind a line

Saved, Memory and Tasks: what you keep
  earmark save               save the latest answer
  earmark remember TEXT      store a fact or a lesson for every agent
  earmark todo add TEXT      add a TODO; `earmark todo` lists them
  earmark forget ID          put an item in the trash; `restore` undoes it

  earmark doctor             check the set-up, and repair it

`earmark help all` lists every command, and `earmark help COMMAND` explains one."""

# Words that people try as commands, and what does that here.
_USUAL_WORDS = {
    **dict.fromkeys(("find", "grep", "list", "ls"), "search"),
    **dict.fromkeys(("delete", "remove", "rm", "hide"), "forget"),
    **dict.fromkeys(("undo", "trash"), "restore"),
    **dict.fromkeys(("add", "fact"), "remember"),
    **dict.fromkeys(("init", "setup", "connect"), "install"),
    **{view: f"pick --view {view}" for view in ("history", "saved", "memory", "tasks")},
    "conversations": "sessions",
    "resume": "continue",
    "blame": "why",
    "lesson": "remember --lesson",
    "settings": "config",
    "demo": "--demo",
    "version": "--version",
}


def all_commands() -> str:
    lines = [_TITLE]
    for title, group in GROUPS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {name:<12} {summary}" for name, summary in group.items()]
    lines += [
        "",
        "`earmark help COMMAND` explains a command.",
        "Exit status: 0 done, 1 nothing found, 2 error, 130 cancelled.",
    ]
    return "\n".join(lines)


def unknown_command(arguments: list[str]) -> Refused:
    """The arguments are a mistyped command, or words to search for."""
    name = arguments[0]
    words = [word for word in arguments if word != "--help"]
    sentences = [f"There is no command {name!r}."]
    if meant := _USUAL_WORDS.get(name.lower()):
        sentences.append(f"Did you mean `earmark {meant}`?")
    elif close := get_close_matches(name.lower(), COMMANDS, n=1, cutoff=0.7):
        sentences.append(f"Did you mean `earmark {close[0]}`?")
    sentences.append(f"To search for these words: earmark pick {shlex.join(words)}")
    return Refused(" ".join(sentences))
