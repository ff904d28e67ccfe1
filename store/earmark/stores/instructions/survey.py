"""The instruction files of a directory, each with the agents that load it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from earmark.history.model import Loading
from earmark.item import Item
from earmark.mistakes import KEY_PREFIX
from earmark.stores.instructions.finder import Finder, Found, Origin
from earmark.stores.instructions.passages import Passage, as_bullet, passages_of, sentences_in
from earmark.system.files import decode


class Surveyed(NamedTuple):
    """One file, under all its names."""

    # Its own name if an agent looks for that, else that of a link to it.
    path: str
    real: str
    origin: Origin
    passages: Sequence[Passage]
    # By name, how each agent that loads it came upon it.
    loaded_by: Mapping[str, Found]
    # By name, the first line that an agent does not get whole.
    cuts: Mapping[str, int]

    def sentences(self, agent: str | None = None) -> set[str]:
        """With an agent, only those before its cut."""
        cut = self.cuts.get(agent or "")
        whole = (passage for passage in self.passages if cut is None or passage.last_line < cut)
        return {sentence for passage in whole for sentence in sentences_in(passage.text)}


def survey(finder: Finder, loadings: Mapping[str, Loading], subfolders: Sequence[str] = ()) -> list[Surveyed]:
    """The project's own files first."""
    finds: dict[str, dict[str, Found]] = {}
    cuts = {}
    for agent, loading in loadings.items():
        files = finder.files(loading, subfolders)
        cuts[agent] = finder.cuts(loading, files)
        for file in files:
            finds.setdefault(file.real, {})[agent] = file
    surveyed = []
    for real, by_agent in finds.items():
        first = min(
            by_agent.values(), key=lambda file: (file.path != real, file.is_import, file.origin != "user")
        )
        surveyed.append(
            Surveyed(
                path=first.path,
                real=real,
                origin=first.origin,
                passages=passages_of(decode(finder.content(real))),
                loaded_by={agent: file for agent, file in by_agent.items() if file.when != "never"},
                cuts={agent: cuts[agent][real] for agent in by_agent if real in cuts[agent]},
            )
        )
    return sorted(surveyed, key=lambda file: (_order(file.origin), file.path.count(os.sep), file.path))


def sentences_at_start(files: Iterable[Surveyed], agent: str) -> set[str]:
    """All that the agent is sure to have in a new conversation."""
    loaded = (file for file in files if agent in file.loaded_by and file.loaded_by[agent].when == "start")
    return {sentence for file in loaded for sentence in file.sentences(agent)}


def with_key(record: Item, text: str) -> str:
    """As a record stands in a file. A value such as "5433" says nothing without its key."""
    return f"{record.key}: {text}" if record.key and not record.key.startswith(KEY_PREFIX) else text


def is_said_in(sentences: set[str], text: str) -> bool:
    """Whole sentences count, since "use npm" also stands in "never use npm"."""
    own = {sentence for passage in passages_of(as_bullet(text)) for sentence in sentences_in(passage.text)}
    return bool(own) and own <= sentences


def _order(origin: Origin) -> int:
    return ("project", "rules", "subfolder", "user", "above", "memory").index(origin)
