"""`earmark meaning`."""

import json
import shutil

import numpy as np
import pytest

from support.doors import ask, must, run
from support.meaning import (
    CONFIG,
    COUPON_LESSON,
    LORRY_FACT,
    safetensors,
    stored_vectors,
    weights,
    write_model,
)

OFF = {"on": False, "model": None, "problem": None, "waiting": 0}


def test_it_is_off_until_it_is_turned_on(lesson, home):
    assert ask("meaning") == OFF and "is off" in must("meaning")
    assert ask("search", "voucher", "--related") == []

    folder = write_model(home / "model")
    told = must("meaning", "on", "--model", folder)

    assert f"is on, with the model in {folder}" in told and "fitted for the default model" in told
    assert ask("meaning") == OFF | {"on": True, "model": str(folder)}
    assert set(stored_vectors()) == {COUPON_LESSON, LORRY_FACT}
    assert f"on, with the model in {folder}" in must("doctor")


def test_turning_it_off_leaves_the_model_and_goes_back_to_words(model):
    assert ask("meaning", "off") == ask("meaning", "off") == OFF
    assert ask("search", "voucher", "--related") == []
    assert (model / "model.safetensors").exists()


@pytest.mark.parametrize("spelling", ["../model", "~/model"])
def test_the_folder_is_found_again_from_anywhere(spelling, home):
    folder = write_model(home / "model")
    must("meaning", "on", "--model", spelling)
    assert ask("meaning", cwd=home) == OFF | {"on": True, "model": str(folder)}


def test_it_says_how_many_records_wait_until_index_has_run(model):
    must("remember", "The sofa is green")
    assert ask("meaning")["waiting"] == 1
    assert "1 record here can be found only by words" in must("meaning")
    assert "1 record without a vector" in must("doctor")

    must("index")

    assert ask("meaning")["waiting"] == 0 and "The sofa is green" in stored_vectors()


@pytest.mark.parametrize("switch", [[], ["off"]])
def test_a_model_is_named_only_with_on(switch, model):
    assert "--model goes with `on`" in run("meaning", *switch, "--model", model, status=2).stderr
    assert ask("meaning")["on"]


def config(**changes):
    return json.dumps(
        {name: value for name, value in (CONFIG | changes).items() if value is not None}
    ).encode()


WHOLE = safetensors(weights())
WITHOUT_LAYERS = safetensors({name: each for name, each in weights().items() if "layer.0" not in name})
NO_NUMBERS = safetensors({name: each * np.nan for name, each in weights().items()})
# The file, what it holds instead, and what the error says.
BAD_FILES = {
    "no weights": ("model.safetensors", None, "There is no file"),
    "empty weights": ("model.safetensors", b"", "model.safetensors is cut short"),
    "half the weights": ("model.safetensors", WHOLE[: len(WHOLE) // 2], "model.safetensors is cut short"),
    "a pointer of git's": ("model.safetensors", b"version 1\noid sha256:5\n", "no safetensors file"),
    "half precision": ("model.safetensors", safetensors(weights(), 16), "F16, and only F32"),
    "other weights": ("model.safetensors", WITHOUT_LAYERS, "lacks 'encoder.layer.0"),
    "weights that are no numbers": ("model.safetensors", NO_NUMBERS, "no numbers"),
    "a web page": ("config.json", b"<html>", "config.json is no JSON object"),
    "a list": ("config.json", b"[]", "config.json is no JSON object"),
    "another architecture": ("config.json", config(model_type="mpnet"), "mpnet model, and only BERT"),
    "another activation": ("config.json", config(hidden_act="relu"), "relu, and only GELU"),
    "no heads": ("config.json", config(num_attention_heads=None), "config.json needs"),
    "layers as text": ("config.json", config(num_hidden_layers="1"), "config.json needs"),
    "no epsilon": ("config.json", config(layer_norm_eps="N/A"), "config.json needs"),
    "heads that do not fit": ("config.json", config(num_attention_heads=5), "config.json does not fit"),
    "more layers": ("config.json", config(num_hidden_layers=2), "lacks 'encoder.layer.1"),
    "no tokens": ("vocab.txt", b"", "vocab.txt lacks [CLS]"),
    "no token for the unknown": ("vocab.txt", b"[CLS]\n[SEP]\n", "vocab.txt lacks [UNK]"),
    "too many tokens": ("vocab.txt", b"a\n" * 99 + b"[CLS]\n[SEP]\n[UNK]\n", "vocab.txt has more tokens"),
    "capitals": ("vocab.txt", b"[CLS]\n[SEP]\n[UNK]\nA\n", "only an uncased model"),
    "tokens in UTF-16": ("vocab.txt", "[CLS]".encode("utf-16"), "vocab.txt is not in UTF-8"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_folder_is_refused_with_the_cause(fault, home):
    name, content, cause = BAD_FILES[fault]
    folder = write_model(home / "bad")
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(content)

    error = run("meaning", "on", "--model", folder, status=2).stderr

    assert cause in error and str(folder) in error and "Name the folder of a BERT sentence model" in error
    assert ask("meaning") == OFF


@pytest.mark.parametrize("wrong", ["nowhere", "model/config.json"])
def test_a_refused_folder_leaves_the_model_that_was_on(wrong, model, home):
    before = stored_vectors()
    assert "There is no file" in run("meaning", "on", "--model", home / wrong, status=2).stderr
    assert ask("meaning")["model"] == str(model) and stored_vectors() == before


def test_a_model_with_other_line_ends_gives_the_same_vectors(model, home):
    before = stored_vectors()
    copy = shutil.copytree(model, home / "copy")
    for file in (copy / "config.json", copy / "vocab.txt"):
        file.write_text(file.read_text().replace("\n", " \r\n"), encoding="utf-8-sig")

    must("meaning", "on", "--model", copy)

    assert stored_vectors() == before
