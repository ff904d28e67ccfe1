"""Turning search by meaning on and off."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from earmark.backend import Backend
from earmark.errors import Refused, StoreError
from earmark.search.meaning import import_numpy
from earmark.search.meaning.choice import (
    DEFAULT_HASHES,
    DEFAULT_MODEL,
    FILES,
    Choice,
    hashes_in,
    naming_faults,
    read_choice,
    stamps_in,
)
from earmark.search.meaning.ranking import load

_WHAT_IS_NEEDED = f"Name the folder of a BERT sentence model, with {', '.join(FILES[:-1])} and {FILES[-1]}."


class MeaningState(NamedTuple):
    on: bool
    # The folder.
    model: str | None = None
    # Recall's weights were fitted for the default model alone.
    is_default: bool = False
    # Why it cannot be used, and what to do.
    problem: str | None = None
    # How many of this project's records have no vector yet.
    waiting: int = 0

    def to_json(self) -> dict[str, Any]:
        return {"on": self.on, "model": self.model, "problem": self.problem, "waiting": self.waiting}


class MeaningSwitch:
    DEFAULT_MODEL = DEFAULT_MODEL

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._paths = backend.paths

    def state(self) -> MeaningState:
        """It reads the model's files whole."""
        if not self._paths.has_meaning:
            return MeaningState(on=False)
        state = MeaningState(on=True)
        try:
            choice = read_choice(self._paths)
            state = state._replace(model=choice.folder, is_default=choice.hashes == DEFAULT_HASHES)
            load(choice, self._paths, thoroughly=True)
        except StoreError as error:
            return state._replace(problem=str(error))
        return state._replace(waiting=self._backend.search.vectors.count_missing())

    def turn_on(self, folder: Path | None = None, on_download: Callable[[], None] | None = None) -> None:
        """Without a folder: the default model, fetched unless it is here. A failure changes nothing."""
        folder = self._paths.expand(str(folder)) if folder else self._paths.default_model
        with naming_faults(folder, _WHAT_IS_NEEDED):
            import_numpy()
            from earmark.search.meaning.encoder import Encoder
            from earmark.search.meaning.vectors import usual_prompts

            if folder == self._paths.default_model and hashes_in(folder) != DEFAULT_HASHES:
                from earmark.search.meaning.download import download

                download(folder, on_download)
            stamps, hashes = stamps_in(folder), hashes_in(folder)
            if not all(hashes):
                raise Refused(f"There is no file {folder / FILES[hashes.index('')]}. {_WHAT_IS_NEEDED}")
            choice = Choice(str(folder), hashes, stamps, usual_prompts(Encoder(folder)))
        if self._chosen_hashes() != hashes:
            self._backend.search.vectors.drop_all()
        choice.save(self._paths)

    def _chosen_hashes(self) -> list[str] | None:
        try:
            return read_choice(self._paths).hashes
        except StoreError:
            return None

    @property
    def has_fetched_model(self) -> bool:
        """A download that failed leaves the folder without the weights."""
        return (self._paths.default_model / FILES[-1]).exists()

    def turn_off(self) -> None:
        """The vectors go. The model stays, so that turning it on again needs no network."""
        self._paths.meaning_choice.unlink(missing_ok=True)
        self._backend.search.vectors.drop_all()
