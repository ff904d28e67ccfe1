"""The default model, fetched from its hub as a user's would be."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from earmark.search.meaning.encoder import Encoder
from support.doors import ask, must
from support.meaning import COUPON_LESSON, LORRY_FACT, VOUCHER_PROMPT
from support.world import EARMARK

# Read before a test clears the environment.
WAY_TO_THE_HUB = {
    name: value
    for name, value in os.environ.items()
    if re.fullmatch(r"(?i)HF_ENDPOINT|HF_HUB_\w+|\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE", name)
}
REFERENCES = json.loads(Path(__file__).with_name("references.json").read_text())["texts"]


def test_it_gives_the_reference_vectors_and_knows_that_a_voucher_is_a_coupon(lesson, paths):
    fetching = subprocess.run(
        [EARMARK, "meaning", "on"], env=os.environ | WAY_TO_THE_HUB, capture_output=True, text=True
    )
    if "could not be fetched" in fetching.stderr:
        pytest.skip(fetching.stderr.splitlines()[-1])
    assert fetching.returncode == 0 and "fitted for" not in fetching.stdout, fetching

    encoder = Encoder(paths.default_model)
    for reference in REFERENCES:
        text = reference["text"] * reference["times"]
        assert encoder.tokens(text, 128) == [int(token) for token in reference["tokens"].split()]
        vector = [int(thousandths) / 1000 for thousandths in reference["vector"].split()]
        assert encoder.vector(text, 128).tolist() == pytest.approx(vector, abs=0.001)

    assert [item["text"] for item in ask("search", "--related", "voucher")] == [COUPON_LESSON]
    assert ask("search", "--question", VOUCHER_PROMPT)[0]["text"] == COUPON_LESSON
    told = must("context", VOUCHER_PROMPT)
    assert COUPON_LESSON in told and LORRY_FACT not in told
