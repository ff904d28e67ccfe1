"""oh-my-pi: pi's extension, and for the tools the MCP server, in a file for such servers."""

from typing import TYPE_CHECKING

from earmark_agent.connect import Connector
from earmark_agent.connect.pi import Extension

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup


def _parts(setup: "Setup") -> list["Part"]:
    folder = setup.paths.from_variable("PI_CODING_AGENT_DIR") or setup.paths.home / ".omp/agent"
    return [setup.config(folder / "mcp.json", setup.server("mcpServers")), Extension(setup, folder)]


CONNECTOR = Connector(
    parts=_parts,
    draft=r"omp-editor-[\w-]+(?:\.omp)?\.md",
    after_install=("Restart {title}, and press Alt+R.",),
)
