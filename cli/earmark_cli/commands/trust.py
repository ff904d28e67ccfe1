"""`earmark trust`."""

from argparse import ArgumentParser, Namespace

from earmark_cli.console import open_memory, print_text


def configure_trust(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Trust lets the model read the tracked memory files, lets earmark write to them, and lets the "
        "project's tracked settings do all that your own project settings may. "
        "Anyone who can commit to the repository can change a tracked file, and trust covers later changes "
        "too. Read the files first: `earmark trust --list` names them."
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--list", action="store_true", help="only name the tracked files and say if they are trusted"
    )
    choice.add_argument("--revoke", action="store_true", help="take the trust back")
    parser.set_defaults(run=_trust)


def _trust(arguments: Namespace) -> None:
    with open_memory() as memory:
        project, files = memory.project, memory.trust.tracked_files()
        if not arguments.list:
            memory.trust.set(not arguments.revoke)
        if memory.trust.is_given:
            print_text(
                f"{project.root} is trusted: the model may read the memory files that git tracks there."
            )
        else:
            print_text(f"{project.root} is not trusted: the model gets no memory file that git tracks there.")
        print_text("\n".join(f"  {file}" for file in files) or "  (it tracks none now)")
