"""A text's vector by a BERT sentence model: WordPiece, the forward pass, and the mean over the tokens.

A runtime such as onnxruntime is quicker per text, but takes longer to start than a whole hook may.
"""

import json
import mmap
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# No token is longer, so this much of a text holds all the tokens that are read.
READ_CHARACTERS = 2000
_LONGEST_WORD = 100
_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
# Every sign and every Han character is a word of its own.
_WORD = rf"[^\W_{_HAN}]+|\S"


class Encoder:
    """Raises OSError, ValueError, KeyError or TypeError if the folder holds no such model."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type", "bert") != "bert":
            raise ValueError(f"it is a {config['model_type']} model, and only BERT is read")
        self._heads, self._layers = config["num_attention_heads"], config["num_hidden_layers"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        tokens = (folder / "vocab.txt").read_text("utf-8-sig").split("\n")
        self._ids = {token: number for number, token in enumerate(tokens) if token}
        self._weights = _mapped_tensors(folder / "model.safetensors")
        self._most_tokens, self.size = self._weights["embeddings.position_embeddings.weight"].shape
        if max(self._ids.values()) >= len(self._weights["embeddings.word_embeddings.weight"]):
            raise ValueError("vocab.txt has more tokens than the model")

    def tokens(self, text: str, limit: int) -> list[int]:
        """The ids of the first tokens, between the two that mark a text's ends."""
        pieces = (piece for word in _words(text[:READ_CHARACTERS]) for piece in self._pieces(word))
        first = islice(pieces, min(limit, self._most_tokens) - 2)
        return [self._ids[piece] for piece in ("[CLS]", *first, "[SEP]")]

    def _pieces(self, word: str) -> list[str]:
        """The longest known start, then the longest known continuations."""
        pieces: list[str] = []
        while word and len(word) <= _LONGEST_WORD:
            mark = "##" if pieces else ""
            length = next((end for end in range(len(word), 0, -1) if mark + word[:end] in self._ids), 0)
            if not length:
                break
            pieces.append(mark + word[:length])
            word = word[length:]
        return ["[UNK]"] if word else pieces

    def vector(self, text: str, limit: int, between_layers: Callable[[], None] | None = None) -> Floats:
        """Of length 1. `between_layers` may raise to call the work off."""
        ids, weights = self.tokens(text, limit), self._weights
        states = (
            weights["embeddings.word_embeddings.weight"][ids]
            + weights["embeddings.position_embeddings.weight"][: len(ids)]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        states = self._normed(states, "embeddings")
        for number in range(self._layers):
            if between_layers:
                between_layers()
            states = self._layer(states, f"encoder.layer.{number}")
        mean: Floats = states.mean(axis=0)
        return mean / np.linalg.norm(mean)

    def _layer(self, states: Floats, name: str) -> Floats:
        attended = self._dense(self._attention(states, name), f"{name}.attention.output.dense")
        states = self._normed(states + attended, f"{name}.attention.output")
        inner = _gelu(self._dense(states, f"{name}.intermediate.dense"))
        return self._normed(states + self._dense(inner, f"{name}.output.dense"), f"{name}.output")

    def _attention(self, states: Floats, name: str) -> Floats:
        # By head, token and component.
        queries, keys, values = (
            self._dense(states, f"{name}.attention.self.{part}")
            .reshape(len(states), self._heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = queries @ keys.swapaxes(1, 2) / queries.shape[2] ** 0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed: Floats = shares / shares.sum(axis=2, keepdims=True) @ values
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _dense(self, states: Floats, name: str) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, states: Floats, name: str) -> Floats:
        centred = states - states.mean(axis=1, keepdims=True)
        scaled: Floats = centred / np.sqrt(centred.var(axis=1, keepdims=True) + self._epsilon)
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(values: Floats) -> Floats:
    """The usual approximation, since numpy has no error function."""
    result: Floats = 0.5 * values * (1 + np.tanh(0.7978845608 * values * (1 + 0.044715 * values * values)))
    return result


def _words(text: str) -> Iterator[str]:
    """In lower case, without accents and without invisible characters."""
    letters = unicodedata.normalize("NFD", text.lower())
    kept = (
        each for each in letters if each.isspace() or unicodedata.category(each) not in ("Mn", "Cc", "Cf")
    )
    return (word[0] for word in re.finditer(_WORD, "".join(kept)))


def _mapped_tensors(file: Path) -> dict[str, Floats]:
    """Only the pages that are used take memory. The safetensors package would copy the whole file."""
    with file.open("rb") as opened:
        content = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(content[:8], "little")
    if start > len(content):
        raise ValueError(f"{file.name} is no safetensors file")
    tensors = {}
    for name, about in json.loads(content[8:start]).items():
        if name.endswith((".weight", ".bias")):
            if about["dtype"] != "F32":
                raise ValueError(f"its weights are {about['dtype']}, and only F32 is read")
            first, end = about["data_offsets"]
            flat = np.frombuffer(content, np.float32, count=(end - first) // 4, offset=start + first)
            tensors[name.removeprefix("bert.")] = flat.reshape(about["shape"])
    return tensors
