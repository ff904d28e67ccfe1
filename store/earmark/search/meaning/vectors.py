"""One model's vectors: made from text, stored beside their documents, and compared."""

import json
import sqlite3
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark.item import Item
from earmark.search.index import Index
from earmark.search.meaning.encoder import READ_CHARACTERS, Encoder, Floats
from earmark.search.sentence import ending
from earmark.system import database

_TEXT_TOKENS = 128
_QUESTION_TOKENS = 64
# A component is stored as one byte: itself times this, for a model of 384. Few are larger than 127 / 400.
_SCALE = 400
_NEAREST_USUAL = 10
_WHOLE_WORDS_OF_ENGLISH = 1 / 3
_WRITE_WAIT_MILLISECONDS = 100

Pause = Callable[[], None]


class Compared(NamedTuple):
    cosine: float
    # The mean cosine to the nearest of the usual prompts. A record that is near any chore proves less.
    generality: float


class Stored(NamedTuple):
    """Some documents' vectors. Each array has a row for each of the row ids."""

    rowids: NDArray[np.int64]
    generalities: Floats
    vectors: NDArray[np.int8]

    def compared(self, question: Floats, wanted: Collection[int], nearest: int = 0) -> dict[int, Compared]:
        """By row id, the nearest first: those of the wanted that are here, and so many of the nearest."""
        cosines = np.max([_cosines(self.vectors, part) for part in question], axis=0)
        order = np.argsort(-cosines, kind="stable")
        is_chosen = np.isin(self.rowids[order], list(wanted))
        is_chosen[:nearest] = True
        return {
            int(self.rowids[row]): Compared(float(cosines[row]), float(self.generalities[row]))
            for row in order[is_chosen]
        }


def usual_prompts(encoder: Encoder) -> str:
    """Their vectors, as a `Choice` keeps them."""
    prompts = Path(__file__).with_name("usual_prompts.txt").read_text("utf-8").splitlines()
    with np.errstate(all="ignore"):
        vectors = np.array([encoder.vector(prompt, _QUESTION_TOKENS) for prompt in prompts])
    if not np.isfinite(vectors).all():
        raise ValueError("its weights give no numbers")
    return b"".join(map(_packed, vectors)).hex()


class Vectors:
    def __init__(self, encoder: Encoder, model_id: int, usual: str) -> None:
        self._encoder = encoder
        self._model_id = model_id
        self._usual = _unpacked(bytes.fromhex(usual), encoder.size)

    def knows_words_of(self, question: str) -> bool:
        """Tells a list of English terms from a sentence in a language for which we have no word list."""
        return self._encoder.share_of_whole_words(question) >= _WHOLE_WORDS_OF_ENGLISH

    def of_question(self, question: str, pause: Pause) -> Floats:
        """A row for its start, and one for its end if it is long. A text is as near as to the nearer of them."""

        def between_layers() -> None:
            pause()
            # One layer in memory at a time spares each hook 35 MB, and costs a few milliseconds.
            self._encoder.release_memory()

        parts = [question]
        if len(self._encoder.tokens(question, _QUESTION_TOKENS + 1)) > _QUESTION_TOKENS:
            parts.append(ending(question))
        return np.array([self._encoder.vector(part, _QUESTION_TOKENS, between_layers) for part in parts])

    def add(self, index: Index, rowid: int, item: Item, pause: Pause) -> Floats:
        """Gives the vector even if another process holds the index, in which case it is not stored."""
        text = f"{item.key}: {item.text}" if item.key else item.text
        vector = self._encoder.vector(text, _TEXT_TOKENS, pause)
        generality = float(np.sort(_cosines(self._usual, vector))[-_NEAREST_USUAL:].mean())
        start = item.text[:READ_CHARACTERS].encode()
        try:
            with database.waiting(index.connection, milliseconds=_WRITE_WAIT_MILLISECONDS):
                # A purge may have removed or blanked the text meanwhile.
                index.connection.execute(
                    "REPLACE INTO vectors SELECT document, ?, ?, ? FROM documents "
                    "WHERE document = ? AND substr(CAST(body AS BLOB), 1, ?) = ?",
                    (self._model_id, generality, _packed(vector), rowid, len(start), start),
                )
        except sqlite3.Error as error:
            if not (database.is_busy(error) or database.cannot_make_files(error)):
                raise
        return vector

    def stored(self, index: Index, rowids: Collection[int]) -> Stored:
        """Of those that have one."""
        rows = index.connection.execute(
            "SELECT document, generality, vector FROM json_each(?) CROSS JOIN vectors ON document = value "
            "WHERE model = ?",
            (json.dumps(sorted(rowids)), self._model_id),
        )
        found, generalities, packed = [], [], bytearray()
        for rowid, generality, vector in rows:
            found.append(rowid)
            generalities.append(generality)
            packed += vector
        vectors = _unpacked(packed, self._encoder.size)
        return Stored(np.array(found, np.int64), np.array(generalities, np.float32), vectors)


def _scale(size: int) -> float:
    """A vector of fewer components has larger ones."""
    return float(_SCALE * (size / 384) ** 0.5)


def _packed(vector: Floats) -> bytes:
    return bytes(np.clip(np.rint(vector * _scale(len(vector))), -127, 127).astype(np.int8))


def _unpacked(packed: bytes | bytearray, size: int) -> NDArray[np.int8]:
    return np.frombuffer(packed, np.int8).reshape(-1, size)


def _cosines(packed: NDArray[np.int8], vector: Floats) -> Floats:
    """Unlike `@`, einsum does not first turn the whole table into floats."""
    cosines: Floats = np.einsum("ij,j", packed, vector / _scale(len(vector)))
    return cosines
