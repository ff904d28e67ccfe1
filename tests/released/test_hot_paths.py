"""What a person or an agent waits for imports only what it needs."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from support.sessions import conversation
from support.terminal import Terminal
from support.world import earmark

# Runs `python -m earmark_cli` and logs the imports of the main thread, and of its copy in a forked child.
LOGGER = """
import _thread, os, sys

log, main_thread = os.open(sys.argv.pop(1), os.O_WRONLY | os.O_APPEND), _thread.get_ident()

class Finder:
    def find_spec(name, path=None, target=None):
        if _thread.get_ident() == main_thread:
            os.write(log, f"<import {name}>".encode())

sys.meta_path.insert(0, Finder)
import earmark_cli.__main__
"""
# The name of a view.
IN_FIRST_FRAME = b"History"

THIRD_PARTIES = {"yaml", "portalocker", "rapidfuzz", "pygments", "prompt_toolkit", "platformdirs", "numpy"}
SLOW_STANDARD = {"subprocess", "dataclasses", "inspect", "asyncio", "logging", "ssl", "socket"}
SLOW_STANDARD |= {
    "tempfile",
    "uuid",
    "difflib",
    "email",
    "tomllib",
    "multiprocessing",
    "concurrent",
    "hashlib",
}
UPKEEP = r"doctor|transfer|keepwise|install|connect\.(?!claude)\w+|demo"


class Allowance(NamedTuple):
    # A pattern for the words, between dots, that name the parts which the path has no use for.
    unneeded_parts: str
    most_own_modules: int
    also_banned: frozenset = frozenset()


PATHS = {
    "search": Allowance(f"{UPKEEP}|earmark_tui|earmark_agent", 108, frozenset({"shutil"})),
    "hook": Allowance(f"{UPKEEP}|earmark_tui|tools|mcp|bridge", 134, frozenset({"argparse", "shutil"})),
    "mcp": Allowance(f"{UPKEEP}|earmark_tui|memory|search|operations", 10, frozenset({"argparse", "shutil"})),
    "picker": Allowance(f"{UPKEEP}|earmark_agent", 117),
}


def modules_loaded(path):
    """The modules that one of PATHS imports in the working directory, in order."""
    log = _log_until_first_frame() if path == "picker" else _log_of(*_use_of(path))
    return list(dict.fromkeys(re.findall(r"<import (\S+?)>", log)))


def _log_until_first_frame():
    """The log goes to the terminal too, which puts imports and frames in order."""
    terminal = Terminal([sys.executable, "-c", LOGGER, "/dev/tty"])
    try:
        terminal.wait(lambda: IN_FIRST_FRAME in terminal.raw, "the first frame")
    finally:
        terminal.close()
    return terminal.raw.partition(IN_FIRST_FRAME)[0].decode()


def _log_of(arguments, request, expected):
    with tempfile.NamedTemporaryFile("r") as log:
        command = [sys.executable, "-c", LOGGER, log.name, *arguments]
        done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
        assert expected in done.stdout, done
        return log.read()


def _use_of(path):
    if path == "search":
        return ["search", "pnpm"], None, "pnpm"
    if path == "mcp":
        return ["mcp"], {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}, "serverInfo"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(Path.cwd())}
    return ["hook", "claude"], event | {"prompt": "Do we install packages with pnpm?"}, "pnpm"


@pytest.mark.parametrize("path", PATHS)
def test_a_hot_path_loads_only_what_it_needs(path, project):
    conversation(project, "Which installer?", "Take pnpm.")
    earmark("remember", "Install packages with pnpm.")
    earmark("todo", "add", "Write the changelog")
    earmark("search", "pnpm")
    allowed = PATHS[path]
    loaded = modules_loaded(path)
    ours = [name for name in loaded if name.startswith("earmark")]
    packages = {name.partition(".")[0] for name in loaded}
    assert packages & (THIRD_PARTIES | SLOW_STANDARD | allowed.also_banned) == set()
    assert [name for name in ours if re.search(rf"\b({allowed.unneeded_parts})\b", name)] == []
    assert 0 < len(ours) <= allowed.most_own_modules, ours
