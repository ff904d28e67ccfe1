"""The sessions that agents have told of. One that is killed still owes its handoff, and is found here later."""

from earmark.context.session_files import SessionFiles
from earmark.stores.directory import Stores


def unfinished_sessions(stores: Stores) -> SessionFiles:
    """Kept in the data folder, since a session that leaves nothing must leave nothing in the project."""
    return SessionFiles(stores.paths.unfinished_sessions(stores.project.id()))


def expect_handoff(stores: Stores) -> None:
    """Lists the live session. Call it with every prompt; only the first call writes."""
    live = stores.session
    if live and live.file and stores.settings["workspace.enabled"]:
        sessions = unfinished_sessions(stores)
        if sessions.get(live.agent, live.id).get("file") != live.file:
            sessions.put(live.agent, live.id, file=live.file, cwd=str(stores.cwd), stamp="")
