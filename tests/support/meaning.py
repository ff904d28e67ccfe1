"""A tiny BERT model that knows a few synonyms, and a look at the vectors that earmark has stored."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from earmark.system.paths import Paths
from support.doors import must

# The words of a topic mean the same, topics have nothing in common, and other words count for almost nothing.
# So two texts without any of these words are alike: give each record one.
TOPICS = (
    ("coupon", "voucher"),
    ("physician", "medic"),
    ("lorry", "truck"),
    ("sofa", "couch"),
    ("pavement", "sidewalk"),
)
COUPON_LESSON = "Redeem each coupon inside one transaction"
VOUCHER_PROMPT = "The voucher is applied twice"
LORRY_FACT = "Our lorry leaves at dawn"

_MARKS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
_SIZE, _POSITIONS = 32, 128
# With so large an epsilon, normalising leaves a faint embedding faint.
CONFIG = {"model_type": "bert", "num_attention_heads": 2, "num_hidden_layers": 1, "layer_norm_eps": 1.0}


def write_model(folder, seed=1):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    tokens = [*_MARKS, *(word for topic in TOPICS for word in topic)]
    (folder / "config.json").write_text(json.dumps(CONFIG, indent=2))
    (folder / "vocab.txt").write_text("".join(f"{token}\n" for token in tokens))
    (folder / "model.safetensors").write_bytes(safetensors(weights(seed)))
    return folder


def weights(seed=1):
    random = np.random.default_rng(seed)
    # At right angles to each other and to the first, which normalising takes out.
    axes = np.linalg.qr(np.column_stack([np.ones(_SIZE), random.normal(size=(_SIZE, _SIZE - 1))]))[0].T
    words = [0.01 * axes[1]] * len(_MARKS)
    words += [5 * axis for axis, topic in zip(axes[2:], TOPICS, strict=False) for _ in topic]
    tensors = {
        "embeddings.word_embeddings.weight": np.array(words),
        "embeddings.position_embeddings.weight": random.normal(0, 0.0001, (_POSITIONS, _SIZE)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, _SIZE)),
    }
    layer = "encoder.layer.0"
    attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        tensors[f"{layer}.{name}.weight"] = random.normal(0, 0.01, (_SIZE, _SIZE))
        tensors[f"{layer}.{name}.bias"] = np.zeros(_SIZE)
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        tensors[f"{name}.LayerNorm.weight"] = np.ones(_SIZE)
        tensors[f"{name}.LayerNorm.bias"] = np.zeros(_SIZE)
    return tensors


def safetensors(tensors, bits=32):
    header, content = {}, b""
    for name, tensor in tensors.items():
        values = tensor.astype(f"<f{bits // 8}").tobytes()
        offsets = [len(content), len(content) + len(values)]
        header[name] = {"dtype": f"F{bits}", "shape": tensor.shape, "data_offsets": offsets}
        content += values
    packed = json.dumps(header).encode()
    packed += b" " * (-len(packed) % 8)
    return len(packed).to_bytes(8, "little") + packed + content


def turn_on(name="model", seed=1):
    """Gives the model's folder, which is in the home."""
    folder = write_model(Path.home() / name, seed)
    must("meaning", "on", "--model", folder)
    return folder


def stored_vectors():
    """By the text of their document, or by its number if it has gone. It does not bring the indexes up to date."""
    statement = "SELECT coalesce(body, document), vector FROM vectors LEFT JOIN documents USING (document)"
    found = {}
    for file in Paths.of_user().cache.glob("*.sqlite"):
        with closing(sqlite3.connect(file, timeout=60)) as index:
            if index.execute("SELECT 1 FROM sqlite_master WHERE name = 'vectors'").fetchone():
                found.update(index.execute(statement))
    return found
