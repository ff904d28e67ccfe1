"""Has a released earmark write the fixtures beside this file.

    python tests/released/make_fixtures.py PATH_OF_EARMARK

Those that are committed were written by 48e20f1 and must stay as they are. All their content is invented.

    interface.json   its commands, flags, tools and settings
    home.txt         every file of a small home with one project, each under a `==> name <==` line
    answers.json     what it printed for that home
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from released import homes, surface
from support.sessions import START, conversation
from support.transcripts import ClaudeSession
from support.world import git

HERE = Path(__file__).parent
HOUR = 3_600_000
PROGRAM = os.path.abspath(sys.argv[1])


def run(*arguments, stdin=None):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))


def id_of(words):
    (item,) = [item for item in run_json("search", "--limit", 100) if item["text"].startswith(words)]
    return item["id"]


def hold_conversations(project):
    """Returns the transcript that its agent deletes later."""
    pumps = conversation(
        project,
        "Which pump suits the north field?",
        "A diaphragm pump copes with the silt.",
        "And the filter?",
        "A disc filter of 120 mesh will do.",
        "How long should a cycle last?",
        "Forty minutes, before sunrise.",
        "The gate code is on the marmalade jar.",
        "Please note that the quince rows flood in April, as you said.",
        "An aside about the walrus poster.",
        "Drip lines need flushing monthly.",
    )
    pumps.name("Pumps")
    conversation(project, "Plan the surprise picnic.", "A picnic needs a blanket.", time=START + HOUR)
    expiring = ClaudeSession(project, time=START + 2 * HOUR)
    expiring.exchange("When do we prune the pears?", "Prune the pears in late winter.")
    expiring.exchange("A remark about the kazoo.", "Grafting follows in spring.")
    ClaudeSession(project, time=START + 3 * HOUR).exchange(
        "Add frost alerts.", "Alerts fire below two degrees."
    )
    return expiring.path


def write_notes():
    run("notes", "add", "scope", "Irrigation control for a small orchard.")
    run("notes", "add", "goal", "Water each row only when it is dry")
    run("decision", "add", "Keep readings in SQLite", "--why", "Two writers overlap.", "--alternative", "CSV")
    run("notes", "add", "gotcha", "Valve 3 sticks", "--body", "Cycle it twice after frost.")
    run("notes", "add", "gotcha", "The old modem drops calls", "--body", "Redial once.")
    run("todo", "add", "Order spare valves")
    run("todo", "add", "Label the sensors")
    run("todo", "done", id_of("Label the sensors"))
    run("record", "pin", id_of("Valve 3 sticks"))
    run("forget", id_of("The old modem"), "--yes", "--reason", "replaced")
    run("config", "notes.maxSessionHistory", 1)
    for number, title in enumerate(["Survey the rows", "Wire the controller"]):
        run("notes", "session", "--id", f"session-{number}", "--title", title, "--summary", "Done.", "--end")


def write_records(project):
    (project / "valves.toml").write_text("count = 12\n")
    run("remember", "The controller listens on port 7070.", "--key", "port")
    run("remember", "The controller listens on port 9090.", "--key", "port", "--tag", "network")
    run("remember", "There are twelve valves.", "--file", "valves.toml", "--pin")
    run("tool", "memory_remember", json.dumps({"text": "Drain the pipes before frost.", "kind": "lesson"}))
    run("remember", "Deploy on Fridays.")
    run("forget", id_of("Deploy on Fridays"), "--yes", "--reason", "no longer true")
    run("plan", "new", "Automate the north field", "Lay the pipe", "Fit the pump", "Test a cycle")
    run("task", "done", id_of("Lay the pipe"))
    run("task", "block", id_of("Fit the pump"), "awaiting delivery")
    run("progress", "add", "verified", "Pressure holds overnight", "--evidence", "2.1 bar at dawn")
    run("config", "notes.enabled", "false")
    run("decision", "add", "Use solar power", "--why", "The mains are far away.")
    run("config", "notes.enabled", "true")


def mark_messages():
    run("save", id_of("A diaphragm pump"))
    run("save", id_of("A disc filter"))
    run("forget", id_of("A disc filter"), "--yes")
    run("link", "add", id_of("Fit the pump"), "rests_on", id_of("A diaphragm pump"))
    run("link", "add", id_of("Test a cycle"), "rests_on", id_of("Forty minutes"), "--note", "the length")
    run("link", "add", id_of("Order spare valves"), "mends", id_of("Valve 3 sticks"))
    run("forget", id_of("An aside about"), "--yes")
    run("forget", id_of("Plan the surprise"), "--yes", "--conversation")


def erase():
    run("save", id_of("The gate code"))
    run("forget", id_of("The gate code"), "--yes", "--purge")
    run("forget", id_of("A remark about"), "--yes", "--purge")
    run("remember", "the quince rows flood in April")
    run("forget", id_of("the quince rows"), "--yes", "--purge")


def fill_project(home, project):
    """Returns the ids that no listing gives."""
    expiring = hold_conversations(project)
    run("config", "history.keepExpired", "true")
    unlisted = {"purged saved message": id_of("The gate code"), "purged message": id_of("A remark about")}
    write_notes()
    write_records(project)
    mark_messages()
    run("handoff", "save", "Next, mount the frost sensor.")
    unlisted["retitled TODO"] = id_of("Order spare valves")
    run("notes", "edit", unlisted["retitled TODO"], "Order six spare valves")
    erase()
    expiring.unlink()
    git(home, "init", "-q", "--bare", "remote.git")
    run("sync", home / "remote.git")
    for name in ("memory.jsonl", "rounds"):
        (home / name).write_text(git(home / "remote.git", "show", f"earmark/orchard:{name}"))
    (home / "export.jsonl").write_text(run("export"))
    return unlisted


def main():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        project = home / "orchard"
        project.mkdir()
        os.chdir(project)
        search_path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=search_path, LANG="C.UTF-8", TZ="UTC")
        write_rows(HERE / "interface.json", surface.describe(run))
        unlisted = fill_project(home, project)
        answers = {name: run_json(*command) for name, command in homes.LISTINGS.items()}
        answers = json.loads(json.dumps(answers).replace(str(home), homes.PLACEHOLDER))
        write_rows(HERE / "answers.json", answers | {"unlisted": list(unlisted.items())})
        (HERE / "home.txt").write_text(homes.pack(home))


def write_rows(path, lists):
    """JSON with one row a line."""
    parts = [f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for name, rows in lists.items()]
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    main()
