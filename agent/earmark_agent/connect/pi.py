"""pi: a copy of the extension in its folder, since a path into site-packages would vanish with a Python upgrade."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from earmark.system import Paths
from earmark_agent.connect import Connector
from earmark_agent.connect.program import earmark_command

if TYPE_CHECKING:
    from earmark_agent.connect.plan import Plan
    from earmark_agent.connect.setup import Part, Setup

# The longest that pi waits for earmark at each of these moments, before it goes on without. A bridge
# that owes an answer and keeps `silence` for that long is replaced.
WAIT_SECONDS = {"start": 3, "prompt": 2, "shutdown": 2, "screen": 15, "silence": 60}

_SOURCES = Path(__file__).parent.parent / "pi/extension"
_PLACE = "extensions/earmark"
_ENTRY = "index.ts"
_INSTALLATION = "earmark.json"


class Extension(NamedTuple):
    """oh-my-pi takes it too, and may share pi's folder. It lists whom it serves, and goes with the last of them."""

    setup: "Setup"
    folder: Path

    def plan(self, *, adding: bool) -> "Plan":
        agent, served = self.setup.agent, self._served()
        agents = served | {agent} if adding else served - {agent}
        files = _files(self.setup.paths, sorted(agents))
        if agents and not adding:
            files = {_INSTALLATION: files[_INSTALLATION]} if agent in served else {}
        contents = {f"{_PLACE}/{name}": content for name, content in files.items()}
        own = self.setup.own_files(self.folder, contents, subject="the extension")
        return own.plan(adding=bool(agents))

    def _served(self) -> set[str]:
        try:
            installation = json.loads((self.folder / _PLACE / _INSTALLATION).read_bytes())
            # Without a list it is from a release that served only pi.
            return {"pi", "omp"}.intersection(installation.get("agents", ["pi"]))
        except (OSError, ValueError, AttributeError, TypeError):
            return set()


def _parts(setup: "Setup") -> list["Part"]:
    return [Extension(setup, setup.home)]


def _is_own_folder(setup: "Setup") -> bool:
    """Not if it holds only saved messages, since saving one makes the folder too."""
    names = [path.name.lstrip(".") for path in setup.home.iterdir()]
    return not names or any(not name.startswith("pi-recall") for name in names)


CONNECTOR = Connector(
    parts=_parts,
    is_own_folder=_is_own_folder,
    # As `pi config` writes it.
    obstacles=lambda setup: setup.switches(
        setup.home / "settings.json", {"extensions": f"-{_PLACE}/{_ENTRY}"}
    ),
    draft=r"pi-editor-\w+(?:/prompt|\.pi)\.md",
    after_install=("Start pi, or run /reload in a running one, and press Alt+R.",),
    after_uninstall=("Your saved messages, notes and records stay where they are.",),
)


def _files(paths: Paths, agents: list[str]) -> dict[str, bytes]:
    """With the entry point last, so that pi never finds half an extension."""
    installation = {
        "agents": agents,
        "command": earmark_command(),
        "waitSeconds": WAIT_SECONDS,
        **_names(paths),
    }
    sources = sorted(_SOURCES.glob("*.ts"), key=lambda source: (source.name == _ENTRY, source.name))
    files = {_INSTALLATION: f"{json.dumps(installation, indent=2)}\n".encode()}
    for source in sources:
        files[source.name] = source.read_bytes()
    return files


def _names(paths: Paths) -> dict[str, object]:
    """The user's launch keys, and the commands and tools of a session with default settings."""
    from tempfile import TemporaryDirectory

    from earmark.memory import Memory
    from earmark.present.keys import launch_keys
    from earmark_agent.pi.features.registry import FEATURES
    from earmark_agent.pi.host import Host, Link
    from earmark_agent.tools.registry import all_tools

    with TemporaryDirectory() as empty, Memory(empty, paths=Paths.inside(Path(empty))) as memory:
        # Features reach for the link only once the session has started.
        host = Host(memory, cast(Link, None), "print", (), ())
        commands = [command.declaration for feature in FEATURES for command in feature(host).commands()]
        with Memory(empty, paths=memory.paths._replace(config=paths.config)) as users:
            keys = launch_keys(users.settings["picker.keys"])
    return {"keys": keys, "commands": commands, "tools": list(all_tools())}
