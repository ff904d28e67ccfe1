"""`earmark instructions` and `earmark promote`."""

from argparse import ArgumentParser, Namespace

from earmark.present import instructions as words
from earmark_cli.console import (
    add_json_flag,
    add_yes_flag,
    confirm,
    open_memory,
    print_result,
    print_text,
    tell,
)


def configure_instructions(parser: ArgumentParser) -> None:
    parser.epilog = "`earmark search --kind instruction` lists what they say."
    add_json_flag(parser)
    parser.set_defaults(run=_instructions)


def _instructions(arguments: Namespace) -> None:
    with open_memory() as memory:
        instructions = memory.instructions
        files = instructions.files()
        text = words.listing(files, memory.cwd, memory.paths.home)
        print_result(arguments, text, [file.to_json() for file in files])
        for remark in instructions.remarks():
            tell(remark)


def configure_promote(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a fact, lesson, decision, gotcha or note")
    parser.add_argument(
        "--to",
        metavar="FILE",
        help="by default the project's file that most of your agents load, or AGENTS.md",
    )
    add_yes_flag(parser)
    parser.set_defaults(run=_promote)


def _promote(arguments: Namespace) -> None:
    with open_memory() as memory:
        instructions = memory.instructions
        promotion = instructions.plan(memory.lookup.from_list(arguments.id), arguments.to)
        print_text(f"{promotion.diff}\n\n{words.readers(promotion)}")
        confirm(words.question(promotion, memory.cwd, memory.paths.home), yes=arguments.yes)
        instructions.promote(promotion)
        print_text(words.promoted(promotion, memory.cwd, memory.paths.home))
