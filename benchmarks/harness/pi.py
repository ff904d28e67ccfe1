"""What the benchmarks that run real pi share."""

from benchmarks.harness.peers import Unavailable
from support.world import NODE_MODULES

# Time for the next screen's process to do its imports, as it has while a person reads or types.
PAUSE_SECONDS = 1.5


def need_pi() -> None:
    if not (NODE_MODULES / ".bin/pi").exists():
        raise Unavailable("pi is missing: scripts/test installs it")
