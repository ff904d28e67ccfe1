"""OpenCode: the MCP server in its configuration, which may go by either of two names."""

import os
from typing import TYPE_CHECKING

from earmark_agent.connect import Connector

if TYPE_CHECKING:
    from earmark_agent.connect.setup import Part, Setup


def _parts(setup: "Setup") -> list["Part"]:
    server = setup.server("mcp", type="local", command=setup.mcp_command)
    if named := setup.paths.from_variable("OPENCODE_CONFIG"):
        return [setup.config(named, server)]
    folder = (setup.paths.from_variable("XDG_CONFIG_HOME") or setup.paths.home / ".config") / "opencode"
    plain = setup.config(folder / "opencode.json", server)
    commented = setup.config(folder / "opencode.jsonc", server)
    # Where there are both, the one that we are in already.
    if os.path.isfile(commented.path) and commented.plan(adding=False).pending:
        return [commented]
    if os.path.lexists(commented.path) and not os.path.lexists(plain.path):
        return [commented]
    return [plain]


CONNECTOR = Connector(parts=_parts, draft=r"(?:tmp|T|{temporary})/\d{13}\.md", editor_key="Ctrl+X E")
