"""Replays what fuzzing found, and the seeds that it starts from. fuzz.py runs the fuzzer itself."""

import pytest

from support.fuzzing import TARGETS

FINDINGS = {
    "notes": [
        # Empty front matter.
        "---\n---\n# 🪡 pi.md — Project Memory\n".encode(),
        # A new TODO lands amid stray prose, which must keep every word.
        b"## Tasks & TODO Checklist\n### Pending\n- anywhere\n\n~~~sh\nmake site\n\n\n",
    ],
    "query": [
        # An argument that is not UTF-8 crashed the question search.
        b"f\xe4er",
    ],
}


@pytest.mark.parametrize("name", TARGETS)
def test_the_parser_keeps_its_promises(project, name):
    target = TARGETS[name](project)
    for data in [*target.seeds, *FINDINGS.get(name, ())]:
        target(data)
