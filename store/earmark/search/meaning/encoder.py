"""A text's vector by a BERT sentence model: WordPiece, the forward pass, and the mean over the tokens.

A runtime such as onnxruntime is quicker per text, but takes longer to start than a whole hook may.
"""

import json
import mmap
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# No token is longer, so this much of a text holds all the tokens that are read.
READ_CHARACTERS = 2000
_LONGEST_WORD = 100
_HAN = (("\u3400", "\u4dbf"), ("\u4e00", "\u9fff"), ("\uf900", "\ufaff"), ("\U00020000", "\U0002fa1f"))


class Encoder:
    """Raises OSError, ValueError, KeyError or TypeError if the folder holds no such model."""

    def __init__(self, folder: Path) -> None:
        config = _read_config(folder / "config.json")
        self._heads, self._layers = config["num_attention_heads"], config["num_hidden_layers"]
        self._epsilon = config["layer_norm_eps"]
        self._ids = _read_token_ids(folder / "vocab.txt")
        self._mapped, self._weights = _mapped_tensors(folder / "model.safetensors")
        self._most_tokens, self.size = self._weights["embeddings.position_embeddings.weight"].shape
        if max(self._ids.values()) >= len(self._weights["embeddings.word_embeddings.weight"]):
            raise ValueError("vocab.txt has more tokens than the model")
        if self.size % self._heads:
            raise ValueError("config.json does not fit the weights")

    def release_memory(self) -> None:
        """The weights stay in the system's cache of files, from which the next use maps them again."""
        self._mapped.madvise(mmap.MADV_DONTNEED)

    def tokens(self, text: str, limit: int) -> list[int]:
        """The ids of the first tokens, between the two that mark a text's ends."""
        pieces = (piece for word in _words(text[:READ_CHARACTERS]) for piece in self._pieces(word))
        first = islice(pieces, min(limit, self._most_tokens) - 2)
        return [self._ids[piece] for piece in ("[CLS]", *first, "[SEP]")]

    def share_of_whole_words(self, text: str) -> float:
        """How many of its longer words are a single token. Short ones often are by chance."""
        longer = [word for word in _words(text[:READ_CHARACTERS]) if len(word) > 3]
        return sum(word in self._ids for word in longer) / max(len(longer), 1)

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


def _words(text: str) -> list[str]:
    """In lower case, without accents and without invisible characters."""
    return "".join(map(_spaced, unicodedata.normalize("NFD", text.lower()))).split()


@lru_cache(maxsize=4096)
def _spaced(character: str) -> str:
    """Punctuation, ASCII's signs and Han characters are each a word. Other signs stay part of theirs."""
    category = unicodedata.category(character)
    if character.isspace():
        return " "
    if category in ("Mn", "Cc", "Cf") or character == "\ufffd":
        return ""
    is_sign = category.startswith("P") or (character.isascii() and not character.isalnum())
    if is_sign or any(first <= character <= last for first, last in _HAN):
        return f" {character} "
    return character


def _read_config(file: Path) -> dict[str, Any]:
    try:
        config = {"layer_norm_eps": 1e-12, **json.loads(file.read_bytes())}
    except (ValueError, TypeError):
        raise ValueError(f"{file.name} is no JSON object") from None
    if config.get("model_type", "bert") != "bert":
        raise ValueError(f"it is a {config['model_type']} model, and only BERT is read")
    if "gelu" not in config.get("hidden_act", "gelu"):
        raise ValueError(f"its activation is {config['hidden_act']}, and only GELU is read")
    for name, kind in (("num_attention_heads", int), ("num_hidden_layers", int), ("layer_norm_eps", float)):
        if not (isinstance(config.get(name), (int, kind)) and config[name] > 0):
            raise ValueError(f"{file.name} needs a positive {kind.__name__} for {name}")
    return config


def _read_token_ids(file: Path) -> dict[str, int]:
    try:
        tokens = file.read_text("utf-8-sig").split("\n")
    except UnicodeError:
        raise ValueError(f"{file.name} is not in UTF-8") from None
    ids = {token: number for number, token in enumerate(map(str.strip, tokens)) if token}
    for mark in ("[CLS]", "[SEP]", "[UNK]"):
        if mark not in ids:
            raise ValueError(f"{file.name} lacks {mark}")
    if "A" in ids:
        raise ValueError(f"{file.name} has capitals, and only an uncased model is read")
    return ids


def _mapped_tensors(file: Path) -> tuple[mmap.mmap, dict[str, Floats]]:
    """Only the pages that are used take memory. The safetensors package would copy the whole file."""
    cut_short = ValueError(f"{file.name} is cut short")
    if not file.stat().st_size:
        raise cut_short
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
            if start + end > len(content):
                raise cut_short
            flat = np.frombuffer(content, np.float32, count=(end - first) // 4, offset=start + first)
            tensors[name.removeprefix("bert.")] = flat.reshape(about["shape"])
    return content, tensors
