"""Fuzzes one parser with atheris, which is no dependency of the project: `pip install atheris` first.

    python tests/faults/fuzz.py TARGET FOLDER [SECONDS]

FOLDER holds the growing corpus, and may start with files of your own. Each kind of failure is written once,
to FOLDER-findings. Keep a finding by adding its smallest form to test_fuzz_findings.py.
"""

import json
import os
import random
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

ODD_VALUES = [
    None,
    True,
    -1,
    1.5,
    10**30,
    1e308,
    "",
    " ",
    "\0",
    "\ud83d",
    "../x",
    "x" * 300,
    [],
    [[]],
    {},
    {"a": {}},
]


def mutate(data, size, seed):
    """Changing bytes seldom gives JSON that is valid but of the wrong type, so half the time do that instead."""
    dice, lines = random.Random(seed), data.split(b"\n")
    at = dice.randrange(len(lines))
    try:
        record = json.loads(lines[at]) if seed % 2 else None
        places = list(_places(record))
    except (ValueError, RecursionError):
        places = []
    if not places:
        return atheris.Mutate(data, size)
    (holder, key), (other, other_key) = dice.choice(places), dice.choice(places)
    if isinstance(holder[key], str) and dice.random() < 0.5:
        holder[key] = atheris.Mutate(holder[key].encode(errors="replace"), 200).decode(errors="replace")
    else:
        holder[key] = dice.choice([*ODD_VALUES, json.loads(json.dumps(other[other_key]))])
    lines[at] = json.dumps(record, separators=(",", ":")).encode()
    return b"\n".join(lines)[:size]


def _places(value):
    if not isinstance(value, dict | list):
        return
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        yield from _places(value[key])


def main(name, folder, seconds="60"):
    corpus = Path(folder).absolute()
    findings = corpus.with_name(f"{corpus.name}-findings")
    project = Path(tempfile.mkdtemp(prefix="earmark-fuzz-"), "app")
    for made in (corpus, findings, project):
        made.mkdir(exist_ok=True)
    kept = {"HOME": str(project.parent), "PATH": os.environ["PATH"]}
    os.environ.clear()
    os.environ.update(kept)
    os.chdir(project)
    os.fsync = lambda descriptor: None

    # Left in force, since earmark imports most of its modules late.
    atheris.instrument_imports(include=["earmark", "earmark_agent"]).__enter__()
    from support.fuzzing import TARGETS

    target = TARGETS[name](project)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)

    def try_one(data):
        try:
            target(data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            finding = findings / f"{Path(place.filename).stem}-{place.lineno}-{type(error).__name__}"
            if not finding.exists() or len(data) < finding.stat().st_size:
                finding.write_bytes(data)
                finding.with_suffix(".txt").write_text(traceback.format_exc(), errors="replace")

    options = [f"-max_total_time={seconds}", "-max_len=8000", "-timeout=20", f"-artifact_prefix={findings}/"]
    atheris.Setup([sys.argv[0], str(corpus), *options], try_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
