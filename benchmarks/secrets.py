"""Secrets in real commands and messages."""

import json
import random
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.harness.bench import Bench
from benchmarks.harness.real import TUNED_ON, sessions_in
from benchmarks.harness.spoken import Text, parse_lines, records_in, texts_in
from benchmarks.harness.table import Row
from earmark.text.secrets import redact
from support.secrets import PASSWORD_FORMS, UNSEEN_PASSWORD_FORMS, passwords

_REDACT_ALL = (
    "import json, sys; from earmark.text.secrets import redact; "
    "json.dump([redact(text) for text in json.load(sys.stdin)], sys.stdout)"
)


def measure(bench: Bench) -> Iterator[Row]:
    groups: dict[str, list[Text]] = {"tuned on": [], "held out": []}
    parsing = 0.0
    for clone in bench.needed_clones():
        group = "tuned on" if any(name in str(clone) for name in TUNED_ON) else "held out"
        for session in sessions_in(clone):
            parsing += bench.milliseconds(partial(parse_lines, session.content.splitlines()))
            groups[group] += [text for record in records_in(session.content) for text in texts_in(record)]
    hosts = []
    for group, texts in groups.items():
        written = [text for kind, text in texts if kind in ("command", "message")]
        hosts += written
        if written:
            yield from _refusals(bench, group, written)
    yield from _recall(bench, "tested forms", PASSWORD_FORMS, hosts)
    yield from _recall(bench, "unseen forms", UNSEEN_PASSWORD_FORMS, hosts)
    everything = [text for texts in groups.values() for _, text in texts]
    (redacting,) = bench.medians(lambda: list(map(redact, everything)), rounds=3)
    yield Row("Redacting all speech and actions", redacting, "ms", parsing, "`json.loads`", at_most=0.1)


def _refusals(bench: Bench, group: str, texts: list[str]) -> Iterator[Row]:
    """True secrets count too, so this is an upper limit of the false refusals."""
    for who, redacted in _redactions(bench, texts):
        rate = 1000 * sum(before != after for before, after in zip(texts, redacted, strict=True)) / len(texts)
        row = Row(f"Refused of {len(texts):,} commands and messages, {group}{who}", rate, "in 1,000")
        yield row if who else row._replace(at_most=1)


def _recall(bench: Bench, title: str, forms: Sequence[str], hosts: list[str]) -> Iterator[Row]:
    """Each kind of password in each form, as a line of a real text. It counts if no character of it is left."""
    chance = random.Random(bench.seed)
    texts, wanted = [], []
    for form in forms:
        for password in passwords(chance.random()).values():
            lines = redact(chance.choice(hosts)).split("\n")
            lines.insert(chance.randint(0, len(lines)), form.format(password))
            texts.append("\n".join(lines))
            wanted.append(form)
    for who, redacted in _redactions(bench, texts):
        found = sum(_is_cut_out(form, text) for form, text in zip(wanted, redacted, strict=True))
        yield Row(
            f"Planted passwords removed exactly, {len(forms)} {title}{who}", 100 * found / len(texts), "%"
        )


def _is_cut_out(form: str, redacted: str) -> bool:
    return any(form.format(f"[redacted: {name}]") in redacted for name in ("password", "secret variable"))


def _redactions(bench: Bench, texts: list[str]) -> Iterator[tuple[str, list[str]]]:
    yield "", list(map(redact, texts))
    if bench.release:
        command: list[str | Path] = [bench.release.with_name("python"), "-I", "-c", _REDACT_ALL]
        done = subprocess.run(command, input=json.dumps(texts).encode(), capture_output=True, check=True)
        yield ", by that release", json.loads(done.stdout)
