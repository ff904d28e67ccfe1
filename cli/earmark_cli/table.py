"""The table of commands.

A command has a line in `GROUPS` and a case in `_add_arguments`, which names the function that adds its
arguments. That function sets the default `run`, which takes the parsed arguments and returns an exit status,
or None for success. Each case imports its own module, so that only the one in use is loaded.
"""

from argparse import ArgumentParser, HelpFormatter

# The commands with their summaries, as the help lists them.
GROUPS = {
    "Any item": {
        "pick": "open the picker (the default)",
        "search": "list the best matches",
        "show": "print one item, or a conversation",
        "quote": "print items as a quote",
        "forget": "unsave, trash or hide an item",
        "restore": "list the trash, or bring an item back",
        "link": "link items and follow the links",
    },
    "History": {
        "sessions": "list conversations",
        "continue": "pick a conversation up, in its own agent or in another",
        "why": "find the conversation that wrote a line",
    },
    "Saved": {
        "save": "save a message, by default this directory's latest answer",
    },
    "Memory": {
        "remember": "store a fact or a lesson",
        "record": "edit, confirm, pin, tag, count or clear records",
        "decision": "record and list decisions",
        "notes": "read and write this directory's pi.md",
        "progress": "record milestones with their evidence",
        "handoff": "read or write the summary for the next conversation",
        "inbox": "list recurring mistakes and whatever else needs a look",
        "promote": "write a record into an instruction file",
        "instructions": "list the agents' instruction files and their problems",
        "events": "list the changes to this project's memory",
    },
    "Tasks": {
        "todo": "add, list and tick the TODOs of pi.md",
        "plan": "make and follow plans",
        "task": "add and finish the tasks of a plan",
    },
    "Agents": {
        "install": "connect an agent",
        "uninstall": "disconnect an agent",
        "context": "print what a new conversation's model would be told",
        "trust": "use the memory files and settings that git tracks as your own",
        "tool": "call a model tool",
        "mcp": "serve the tools over MCP on standard input and output",
        "edit": "act as an agent's editor and add a quote to its draft",
    },
    "Upkeep": {
        "status": "show what is stored, and where",
        "index": "read new conversations into the search index",
        "meaning": "turn search by meaning on or off",
        "config": "show or change settings",
        "doctor": "check the stores and the installation, and repair them",
        "export": "write everything durable as JSON lines or Markdown",
        "import": "merge an export or a Keepwise database",
        "sync": "exchange this project's memory through a git remote",
        "completions": "print the completion script for a shell",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}


def build_parser(name: str) -> ArgumentParser:
    # Each added argument makes a formatter, which would import shutil just to learn the terminal's width.
    def fixed_width_formatter(prog: str) -> HelpFormatter:
        return HelpFormatter(prog, width=80)

    summary = COMMANDS[name]
    parser = ArgumentParser(
        prog=f"earmark {name}",
        description=f"{summary[:1].upper()}{summary[1:]}.",
        # Each abbreviation would become a flag that has to keep working.
        allow_abbrev=False,
        formatter_class=fixed_width_formatter,
    )
    _add_arguments(name, parser)
    if parser.formatter_class is fixed_width_formatter:
        parser.formatter_class = HelpFormatter
    return parser


def _add_arguments(name: str, parser: ArgumentParser) -> None:
    match name:
        case "pick":
            from earmark_cli.commands.pick import configure_pick as configure
        case "search":
            from earmark_cli.commands.search import configure_search as configure
        case "why":
            from earmark_cli.commands.why import configure_why as configure
        case "sessions":
            from earmark_cli.commands.sessions import configure_sessions as configure
        case "continue":
            from earmark_cli.commands.continuing import configure_continue as configure
        case "show":
            from earmark_cli.commands.items import configure_show as configure
        case "quote":
            from earmark_cli.commands.items import configure_quote as configure
        case "save":
            from earmark_cli.commands.items import configure_save as configure
        case "forget":
            from earmark_cli.commands.items import configure_forget as configure
        case "restore":
            from earmark_cli.commands.items import configure_restore as configure
        case "remember":
            from earmark_cli.commands.remember import configure_remember as configure
        case "record":
            from earmark_cli.commands.remember import configure_record as configure
        case "inbox":
            from earmark_cli.commands.inbox import configure_inbox as configure
        case "promote":
            from earmark_cli.commands.instructions import configure_promote as configure
        case "instructions":
            from earmark_cli.commands.instructions import configure_instructions as configure
        case "notes":
            from earmark_cli.commands.notes import configure_notes as configure
        case "todo":
            from earmark_cli.commands.todo import configure_todo as configure
        case "decision":
            from earmark_cli.commands.log import configure_decision as configure
        case "plan":
            from earmark_cli.commands.plan import configure_plan as configure
        case "task":
            from earmark_cli.commands.plan import configure_task as configure
        case "progress":
            from earmark_cli.commands.log import configure_progress as configure
        case "handoff":
            from earmark_cli.commands.log import configure_handoff as configure
        case "link":
            from earmark_cli.commands.link import configure_link as configure
        case "events":
            from earmark_cli.commands.log import configure_events as configure
        case "install":
            from earmark_cli.commands.install import configure_install as configure
        case "uninstall":
            from earmark_cli.commands.install import configure_uninstall as configure
        case "context":
            from earmark_cli.commands.context import configure_context as configure
        case "trust":
            from earmark_cli.commands.trust import configure_trust as configure
        case "tool":
            from earmark_cli.commands.tool import configure_tool as configure
        case "mcp":
            from earmark_cli.commands.mcp import configure_mcp as configure
        case "edit":
            from earmark_cli.commands.edit import configure_edit as configure
        case "status":
            from earmark_cli.commands.status import configure_status as configure
        case "index":
            from earmark_cli.commands.status import configure_index as configure
        case "meaning":
            from earmark_cli.commands.meaning import configure_meaning as configure
        case "config":
            from earmark_cli.commands.config import configure_config as configure
        case "doctor":
            from earmark_cli.commands.doctor import configure_doctor as configure
        case "export":
            from earmark_cli.commands.transfer import configure_export as configure
        case "import":
            from earmark_cli.commands.transfer import configure_import as configure
        case "sync":
            from earmark_cli.commands.sync import configure_sync as configure
        case "completions":
            from earmark_cli.commands.completions import configure_completions as configure
    configure(parser)
