"""How meaning changes the scores that words gave."""

import shlex
import threading
import time
from collections.abc import Callable, Mapping
from heapq import nlargest
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.errors import Cancelled, StoreError
from earmark.search.index import Hit
from earmark.search.meaning import import_numpy
from earmark.search.meaning.choice import Choice, naming_faults, read_choice, stamps_in
from earmark.search.order import TIME_MASK, Use, use_of
from earmark.search.query import Nearness
from earmark.search.sentence import language_of
from earmark.search.visible import Subset, Visible
from earmark.system.files import stamp
from earmark.system.paths import Paths

if TYPE_CHECKING:
    from earmark.search.meaning.encoder import Floats
    from earmark.search.meaning.vectors import Vectors

# A record's score is `_SCALE * (cosine + _WORDS * its score by words + _GENERALITY * (_USUAL - generality))`.
# The scale puts it beside the messages, of which one with all the words scores about 1.
_SCALE, _WORDS, _GENERALITY, _USUAL = 1.3, 0.3, 0.4, 0.2
# Below this, a record is found only by its words.
_LEAST_COSINE = 0.15
_CROWD = 9
# Stands in for the neighbours that a small store lacks.
_COSINE_OF_A_STRANGER = 0.1
_MESSAGES_REORDERED = 20
# How long a search may spend on records that have no vector yet. The next one carries on.
_SECONDS_WHEN_ASKED, _SECONDS_AT_A_PROMPT = 1.5, 0.1
_POLL_SECONDS = 0.005


class Meaning:
    """If the model cannot be used, it changes nothing, and `problem` says why."""

    def __init__(self, paths: Paths, is_called_off: Callable[[], bool]) -> None:
        self._paths = paths
        self._is_called_off = is_called_off
        self.problem: str | None = None
        self._stamp = ""
        self._choice: Choice | None = None
        self._model_stamps: list[str] = []
        self._loading: threading.Thread | None = None
        self._vectors: Vectors | None = None

    def rescore(
        self, scores: dict[Hit, float], visible: Visible, question: str, *, limit: int, with_messages: bool
    ) -> dict[Hit, Nearness]:
        """Changes the scores, and adds the nearest records. Gives how near each record among them is."""
        records = [subset for subset in visible.records if _embedded(subset)]
        indexes = {subset.owner for subset in visible.history} if with_messages else set()
        messages = nlargest(
            _MESSAGES_REORDERED, (hit for hit in scores if hit[0] in indexes), key=scores.__getitem__
        )
        if not (records or len(messages) > 1) or not (vectors := self._able_to_read(question)):
            return {}
        asked = vectors.of_question(question, self._pause)
        if len(messages) > 1:
            _reorder(scores, self._message_cosines(vectors, messages, asked))
        if not records:
            return {}
        seconds = _SECONDS_WHEN_ASKED if visible.query.explores else _SECONDS_AT_A_PROMPT
        return self._rescore_records(vectors, scores, records[0], asked, limit, seconds)

    def _able_to_read(self, question: str) -> "Vectors | None":
        """The model takes any two texts in another language than English for alike."""
        language = language_of(question)
        if language == "other" or not (vectors := self._loaded()):
            return None
        if language == "unknown" and not vectors.knows_words_of(question):
            return None
        return vectors

    def _rescore_records(
        self,
        vectors: "Vectors",
        scores: dict[Hit, float],
        subset: Subset,
        asked: "Floats",
        limit: int,
        seconds: float,
    ) -> dict[Hit, Nearness]:
        index = subset.owner
        self.add_missing(subset, seconds)
        stored = index.remembered(
            "vectors", (vectors, subset[1:]), lambda: vectors.stored(index, _embedded(subset))
        )
        by_words = {rowid: score for (owner, rowid), score in scores.items() if owner is index}
        compared = stored.compared(asked, by_words, nearest=max(2 * limit, _CROWD + 1))
        neighbours = [each.cosine for each in compared.values()][1:] + [_COSINE_OF_A_STRANGER] * _CROWD
        crowd = sum(neighbours[:_CROWD]) / _CROWD
        found = {}
        for rowid, (cosine, generality) in compared.items():
            if rowid in by_words or cosine >= _LEAST_COSINE:
                others = _WORDS * by_words.get(rowid, 0) + _GENERALITY * (_USUAL - generality)
                scores[index, rowid] = _SCALE * (cosine + others)
                found[index, rowid] = Nearness(cosine=cosine, crowd=crowd, generality=generality)
        return found

    def _message_cosines(self, vectors: "Vectors", hits: list[Hit], asked: "Floats") -> dict[Hit, float]:
        """Messages are too many to get a vector in advance, so each gets its own when it is first met here."""
        cosines: dict[Hit, float] = {}
        for index in {index for index, _ in hits}:
            rowids = {rowid for owner, rowid in hits if owner is index}
            stored = vectors.stored(index, rowids).compared(asked, rowids)
            cosines |= {(index, rowid): compared.cosine for rowid, compared in stored.items()}
            for rowid, item in index.items(rowids - stored.keys()).items():
                cosines[index, rowid] = float((asked @ vectors.add(index, rowid, item, self._pause)).max())
        return cosines

    def add_missing(
        self, subset: Subset, seconds: float | None, on_progress: Callable[[int, int], None] | None = None
    ) -> None:
        """Gives a vector to the records that have none, the newest first."""
        if not (missing := self.missing(subset)) or not (vectors := self._loaded()):
            return
        index, started = subset.owner, time.monotonic()
        for done, rowid in enumerate(sorted(missing, key=TIME_MASK.__and__, reverse=True), start=1):
            for _, document in index.documents([rowid]):
                vectors.add(index, rowid, document.item, self._pause)
            if on_progress:
                on_progress(done, len(missing))
            if seconds is not None and time.monotonic() - started > seconds:
                break

    def missing(self, subset: Subset) -> set[int]:
        self._notice_changes()
        index, model = subset.owner, self._choice and self._choice.model_id

        def without_vector() -> set[int]:
            rows = index.connection.execute("SELECT document FROM vectors WHERE model = ?", (model,))
            return _embedded(subset) - {rowid for (rowid,) in rows}

        return index.remembered("without vector", (model, subset[1:]), without_vector)

    def _pause(self) -> None:
        if self._is_called_off():
            raise Cancelled

    def _loaded(self) -> "Vectors | None":
        """A thread loads it, since an import cannot be called off and a key must not wait."""
        self._notice_changes()
        if self._choice and not self._loading:
            self._loading = threading.Thread(target=self._load, args=(self._choice,), daemon=True)
            self._loading.start()
        while self._loading and self._loading.is_alive():
            self._pause()
            self._loading.join(_POLL_SECONDS)
        return self._vectors

    def _notice_changes(self) -> None:
        """Reading a mapped file that has been cut short would kill the process, so each search looks first."""
        if self._loading and self._loading.is_alive():
            return
        if (choice_stamp := stamp(self._paths.meaning_choice)) != self._stamp:
            self._stamp, self._model_stamps = choice_stamp, []
            self._choice = self._loading = self._vectors = self.problem = None
            try:
                self._choice = read_choice(self._paths)
            except StoreError as error:
                self.problem = str(error)
        if self._choice and (stamps := stamps_in(Path(self._choice.folder))) != self._model_stamps:
            self._model_stamps = stamps
            self._loading = self._vectors = self.problem = None

    def _load(self, choice: Choice) -> None:
        try:
            self._vectors = load(choice, self._paths)
        except StoreError as error:
            self.problem = str(error)


def load(choice: Choice, paths: Paths, *, thoroughly: bool = False) -> "Vectors":
    """`thoroughly` reads the model's files whole, to see that they are those which were turned on."""
    command = "earmark meaning on"
    if Path(choice.folder) != paths.default_model:
        command += f" --model {shlex.quote(choice.folder)}"
    with naming_faults(
        choice.folder, f"Search goes by words alone until you run `{command}` or turn it off."
    ):
        import_numpy()
        from earmark.search.meaning.encoder import Encoder
        from earmark.search.meaning.vectors import Vectors

        choice.check_files(thoroughly=thoroughly)
        return Vectors(Encoder(Path(choice.folder)), choice.model_id, choice.usual_prompts)


def _embedded(subset: Subset) -> set[int]:
    """Those that get a vector: not instructions, which are many, and not handoffs, which are about everything."""
    return subset.owner.remembered(
        "embedded", subset[1:], lambda: {rowid for rowid in subset.rowids() if use_of(rowid) == Use.SAID}
    )


def _reorder(scores: dict[Hit, float], cosines: dict[Hit, float]) -> None:
    """They swap scores, so that their places among other results stay. Words and meaning count half each."""
    by_words, by_meaning = _from_0_to_1({hit: scores[hit] for hit in cosines}), _from_0_to_1(cosines)
    order = sorted(cosines, key=lambda hit: by_words[hit] + by_meaning[hit])
    # Words often tie, and then only a nudge keeps the new order.
    places = enumerate(sorted(scores[hit] for hit in cosines))
    scores.update(zip(order, [score + place * 1e-9 for place, score in places], strict=True))


def _from_0_to_1(values: Mapping[Hit, float]) -> dict[Hit, float]:
    lowest = min(values.values(), default=0)
    spread = max(values.values(), default=0) - lowest
    return {hit: (value - lowest) / (spread or 1) for hit, value in values.items()}
