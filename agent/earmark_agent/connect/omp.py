"""oh-my-pi: pi's extension, and for the tools the MCP server, in a file for such servers."""

from pathlib import Path
from typing import TYPE_CHECKING

from earmark_agent.connect import Connector
from earmark_agent.connect.pi import Extension

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup


def _folder(setup: "Setup") -> Path:
    return setup.paths.from_variable("PI_CODING_AGENT_DIR") or setup.paths.home / ".omp/agent"


def _parts(setup: "Setup") -> list["Part"]:
    folder = _folder(setup)
    return [setup.config(folder / "mcp.json", setup.server("mcpServers")), Extension(setup, folder)]


CONNECTOR = Connector(
    parts=_parts,
    # The one that the variable names may be pi's alone.
    is_own_folder=lambda setup: (setup.paths.home / ".omp").is_dir(),
    obstacles=lambda setup: setup.switches(
        _folder(setup) / "mcp.json", {"disabledServers": "earmark", "mcpServers.earmark.enabled": False}
    ),
    draft=r"omp-editor-[\w-]+(?:\.omp)?\.md",
    after_install=("Restart {title}, and press Alt+R.",),
)
