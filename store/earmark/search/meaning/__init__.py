"""Search by meaning, which is optional. Searches meet it in one place: `question.answers` calls `Meaning.rescore`.

| Module | Job |
|---|---|
| `choice` | which model is turned on, and whether its files are still those |
| `download` | fetching the default model, the only use of the network |
| `ranking` | `Meaning`: how cosines change the scores that words gave |
| `vectors` | making, storing and comparing vectors. They lie in the index, and go with their documents |
| `encoder` | the model itself |

Only the last two need numpy. They load when the first vector is needed, after `import_numpy`.
"""

import os

_THREADS = "OPENBLAS_NUM_THREADS"


def import_numpy() -> None:
    """With one thread, since starting more takes longer than they save on one short text."""
    is_chosen = _THREADS in os.environ
    os.environ.setdefault(_THREADS, "1")
    try:
        import numpy  # noqa: F401
    finally:
        # An agent or editor that earmark starts must not inherit it.
        if not is_chosen:
            del os.environ[_THREADS]
