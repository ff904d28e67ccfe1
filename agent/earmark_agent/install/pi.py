"""Copies the extension into pi's folder: a path into site-packages would vanish with a Python upgrade."""

import json
import sys
from pathlib import Path
from typing import cast

from earmark.system.paths import Paths
from earmark_agent.install.plan import Plan, own_file

# The longest that pi waits for earmark at each of these moments, before it goes on without. A bridge
# that owes an answer and keeps `silence` for that long is replaced.
WAIT_SECONDS = {"start": 3, "prompt": 2, "shutdown": 2, "screen": 15, "silence": 60}

_SOURCES = Path(__file__).parent.parent / "pi/extension"
_ENTRY = "index.ts"


def extension_folder(paths: Paths) -> Path:
    return paths.pi_agent / "extensions/earmark"


def earmark_command() -> list[str]:
    # -P: a project's own folders must not shadow the modules of earmark.
    return [sys.executable, "-P", "-m", "earmark_cli"]


def install(paths: Paths) -> Plan:
    folder = extension_folder(paths)
    return Plan(
        [own_file(folder / name, content, "the extension") for name, content in _files().items()],
        notes=["Start pi, or run /reload in a running one, and press Alt+R."],
    )


def uninstall(paths: Paths) -> Plan:
    folder = extension_folder(paths)
    return Plan(
        [own_file(folder / name, None, "the extension") for name in reversed(_files())],
        notes=["Your saved messages, notes and records stay where they are."],
    )


def _files() -> dict[str, bytes]:
    """With the entry point last, so that pi never finds half an extension."""
    installation = {"command": earmark_command(), "waitSeconds": WAIT_SECONDS, **_names()}
    sources = sorted(_SOURCES.glob("*.ts"), key=lambda source: (source.name == _ENTRY, source.name))
    return {"earmark.json": f"{json.dumps(installation, indent=2)}\n".encode()} | {
        source.name: source.read_bytes() for source in sources
    }


def _names() -> dict[str, object]:
    """The commands and tools of a session with default settings."""
    from tempfile import TemporaryDirectory

    from earmark.memory import Memory
    from earmark_agent.pi.host import Host, Link
    from earmark_agent.pi.session import load_features
    from earmark_agent.tools.registry import all_tools

    with TemporaryDirectory() as empty, Memory(empty, paths=Paths.inside(Path(empty))) as memory:
        # Features reach for the link only once the session has started.
        host = Host(memory, cast(Link, None), "print", (), ())
        commands = [
            command.declaration for feature in load_features() for command in feature(host).commands()
        ]
    return {"commands": commands, "tools": list(all_tools())}
