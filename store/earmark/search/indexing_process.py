"""The child of `BackgroundIndexer`.

It prints a line of JSON for each step of progress, and after each pass either null or what went wrong. It
ends the moment that its standard input closes, so it never outlives its parent, however that ends.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

from earmark.errors import explain
from earmark.search.watching import Watch
from earmark.stores.directory import Stores
from earmark.system.paths import Paths

_PAUSE_SECONDS = 1.5


def main() -> None:
    cwd, home, config, data, cache = map(Path, sys.argv[1:])
    stores = Stores(cwd, Paths(home, config, data, cache, json.loads(sys.stdin.readline())))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.nice(5)
    watch = Watch(stores, _report)
    while True:
        try:
            watch.index_if_due()
            _report(None)
        except Exception as error:
            _report(explain(error))
        time.sleep(_PAUSE_SECONDS)


def _report(value: object) -> None:
    print(json.dumps(value), flush=True)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
