"""Which instruction files each scope covers. The user's own are in all of them."""

import os
from pathlib import Path

from earmark.history.agents import loadings
from earmark.search.query import Scope
from earmark.search.scopes import Scopes
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.stores.instructions.finder import Finder, for_any_project, names_in_folders
from earmark.stores.instructions.source import instruction_source


def instruction_sources(stores: Stores, scopes: Scopes, scope: Scope) -> list[IndexSource]:
    """Those of an agent that starts here; then this checkout's subfolders'; then those at other projects' tops."""
    of_agents = loadings(stores.paths, stores.project.checkout).values()
    subfolders = (
        [] if scope in ("cwd", "session") else scopes.in_checkout_holding(names_in_folders(of_agents))
    )
    finder = Finder(stores.paths, stores.project, stores.cwd, stores.policy)
    files = {file.real for loading in of_agents for file in finder.files(loading, subfolders)}
    if scope == "all":
        of_others = for_any_project(of_agents)
        for root in set(scopes.all_directories(began_only=True).values()) - {str(stores.project.root)}:
            if os.path.isdir(root):
                other = stores.at(Path(root))
                there = Finder(stores.paths, other.project, other.cwd, other.policy)
                files.update(file.real for loading in of_others for file in there.files(loading))
    return [instruction_source(real) for real in sorted(files)]
