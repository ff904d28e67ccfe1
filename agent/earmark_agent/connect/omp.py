"""oh-my-pi: the MCP server, in a file for such servers."""

from typing import TYPE_CHECKING

from earmark_agent.connect import Connector

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup


def _parts(setup: "Setup") -> list["Part"]:
    folder = setup.paths.from_variable("PI_CODING_AGENT_DIR") or setup.paths.home / ".omp/agent"
    return [setup.config(folder / "mcp.json", setup.server("mcpServers"))]


CONNECTOR = Connector(parts=_parts, draft=r"omp-editor-[\w-]+(?:\.omp)?\.md", editor_key="Ctrl+G")
