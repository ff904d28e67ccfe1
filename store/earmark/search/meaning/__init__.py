"""Search by meaning, which is optional. Searches meet it in one place: `question.answers` calls `Meaning.rescore`.

| Module | Job |
|---|---|
| `choice` | which model is turned on, and whether its files are still those |
| `download` | fetching the default model, the only use of the network |
| `ranking` | `Meaning`: how cosines change the scores that words gave |
| `vectors` | making, storing and comparing vectors. They lie in the index, and go with their documents |
| `encoder` | the model itself |

Only the last two import numpy, and they load when the first vector is needed.
"""

import os

# Starting more threads takes numpy longer than they save on one short text.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
