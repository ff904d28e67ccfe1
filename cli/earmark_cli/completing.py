"""What a half-typed command line could become. The scripts of `earmark completions` ask on each Tab."""

from argparse import SUPPRESS, Action, ArgumentParser, _SubParsersAction
from collections.abc import Sequence

from earmark.settings import OPTIONS
from earmark_cli.table import COMMANDS, build_parser

_TOP_OPTIONS = {"--help": "show the main commands", "--version": "print the version"}


def print_candidates(arguments: list[str]) -> int:
    """The arguments are `--after` and the words up to the cursor."""
    for word, description in candidates(arguments[1:] or [""]).items():
        print(f"{word}\t{description}".rstrip())
    return 0


def candidates(words: Sequence[str]) -> dict[str, str]:
    """What the last word could become, each with its description."""
    *before, typed = words
    if typed == "=":  # bash splits `--scope=` in two, and replaces only what follows.
        return candidates([*words, ""])
    if typed.startswith("--") and "=" in typed:
        option, _, value = typed.partition("=")
        return {f"{option}={word}": meaning for word, meaning in candidates([*before, option, value]).items()}
    return {word: meaning for word, meaning in _offered(before, typed).items() if word.startswith(typed)}


def _offered(before: list[str], typed: str) -> dict[str, str]:
    """All that may follow the words before the one being typed."""
    is_option = typed.startswith("-")
    # These two parsers list no choices, since the commands explain a wrong name themselves.
    if before == ["config"] and not is_option:
        return {name: option.meaning for name, option in OPTIONS.items()}
    if before == ["tool"] and not is_option:
        return _tool_names()
    if before and before[0] in COMMANDS:
        return _in_parser(build_parser(before[0]), before[1:], typed)
    if is_option and not before:
        return _in_parser(build_parser("pick"), before, typed) | _TOP_OPTIONS
    if is_option or (before and before[0].startswith("-")):
        return _in_parser(build_parser("pick"), before, typed)
    if before == ["help"]:
        return {"all": "list every command", **COMMANDS}
    if not before:
        return COMMANDS
    return {}


def _tool_names() -> dict[str, str]:
    # Every Tab runs this module, and only `earmark tool` needs the agents' package.
    from earmark_agent.tools.registry import all_tools

    return dict.fromkeys(all_tools(), "")


def _in_parser(parser: ArgumentParser, before: Sequence[str], typed: str) -> dict[str, str]:
    # argparse has no public way to list a parser's arguments.
    actions = [action for action in parser._actions if action.help != SUPPRESS]
    options = {name: action for action in actions for name in action.option_strings}
    positionals = [action for action in actions if not action.option_strings]
    # The option whose value comes next.
    awaiting: Action | None = None
    for position, word in enumerate(before):
        if word == "=":
            continue  # bash splits `--scope=all` in three.
        if awaiting:
            awaiting = None
        elif word.startswith("-"):
            if word in options and options[word].nargs != 0:
                awaiting = options[word]
        elif positionals and isinstance(positionals[0], _SubParsersAction):
            inner = positionals[0].choices.get(word)
            return _in_parser(inner, before[position + 1 :], typed) if inner else {}
        elif positionals and positionals[0].nargs not in ("*", "+"):
            positionals.pop(0)
    if awaiting:
        return _choices(awaiting)
    if typed.startswith("-"):
        return {name: action.help or "" for name, action in options.items() if name.startswith("--")}
    return _choices(positionals[0]) if positionals else {}


def _choices(action: Action) -> dict[str, str]:
    helps = {choice.dest: choice.help or "" for choice in getattr(action, "_choices_actions", ())}
    return {str(choice): helps.get(choice, "") for choice in action.choices or ()}
