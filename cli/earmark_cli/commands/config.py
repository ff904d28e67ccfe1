"""`earmark config`: each setting's value and where it comes from, and changing one."""

import json
from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

from earmark.errors import Refused
from earmark.settings import OPTIONS, Option, Settings, find_option
from earmark.text import one_line
from earmark_cli.console import add_json_flag, open_memory, print_json, print_text, tell


def configure_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a setting such as notes.language, or a group"
    )
    parser.add_argument("value", nargs="?", metavar="VALUE", help="its new value; lists and objects as JSON")
    parser.add_argument("more", nargs="?", help=SUPPRESS)
    parser.add_argument("--project", action="store_true", help="set it in this project's .earmark.json only")
    add_json_flag(parser)
    parser.epilog = "example: earmark config notes.language es --project"
    parser.set_defaults(run=_run)


def _run(arguments: Namespace) -> None:
    arguments.name, arguments.value = _name_and_value(arguments)
    options = _options(arguments.name)
    is_single = arguments.name is not None and find_option(arguments.name) is not None
    if arguments.value is None and arguments.project:
        raise Refused("--project says where to store a value. Give a NAME and a VALUE too.")
    if arguments.value is not None and not is_single:
        raise Refused(f"{arguments.name} is a group. Name one of: {', '.join(o.name for o in options)}.")
    with open_memory() as memory:
        settings = memory.settings
        if arguments.value is not None:
            option = options[0]
            changed = memory.configure(option.name, arguments.value, for_project=arguments.project)
            tell(f"Set {option.name} in {changed}.")
            if settings[option.name] != option.checked(arguments.value):
                tell(f"It has no effect here, because {settings.values[option.name].origin} overrides it.")
    if arguments.json:
        described = [_described(settings, option) for option in options]
        print_json(described[0] if is_single else described)
    elif is_single:
        _print_one(settings, options[0], explained=arguments.value is None)
    else:
        _print_table(settings, options)


def _name_and_value(arguments: Namespace) -> tuple[str | None, str | None]:
    """Other tools have taught people `config set NAME VALUE`, `config get NAME` and `NAME=VALUE`."""
    words = [word for word in (arguments.name, arguments.value, arguments.more) if word is not None]
    verb = words.pop(0) if words and words[0] in ("set", "get", "list") else None
    if len(words) == 1:
        words = words[0].split("=", 1)
    counts = {None: (0, 1, 2), "set": (2,), "get": (0, 1), "list": (0, 1)}
    if len(words) not in counts[verb]:
        raise Refused("Give a NAME to see a setting, or a NAME and one VALUE to change it.")
    name, value, *_ = [*words, None, None]
    return name, value


def _options(name: str | None) -> list[Option]:
    if name is None:
        return list(OPTIONS.values())
    if option := find_option(name):
        return [option]
    if group := [option for option in OPTIONS.values() if option.name.startswith(f"{name.lower()}.")]:
        return group
    from difflib import get_close_matches

    close = get_close_matches(name, OPTIONS, cutoff=0.55)
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise Refused(f"There is no single setting named {name[:60]!r}. {hint}`earmark config` lists them.")


def _described(settings: Settings, option: Option) -> dict[str, Any]:
    value, origin = settings.values[option.name]
    return {
        "name": option.name,
        "value": value,
        "origin": str(origin) if origin else None,
        "default": option.default,
        "expected": option.expected,
        "meaning": option.meaning,
    }


def _print_one(settings: Settings, option: Option, *, explained: bool) -> None:
    value, origin = settings.values[option.name]
    print_text(_spelt(value))
    if explained:
        tell(f"{option.meaning} It is {option.expected}, and comes from {origin or 'the defaults'}.")


def _print_table(settings: Settings, options: list[Option]) -> None:
    rows = [(option.name, one_line(_spelt(settings[option.name]))) for option in options]
    name_width, value_width = (min(max(len(row[column]) for row in rows), 30) for column in (0, 1))
    for name, value in rows:
        print_text(
            f"{name:<{name_width}}  {value:<{value_width}}  {settings.values[name].origin or 'default'}"
        )


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
