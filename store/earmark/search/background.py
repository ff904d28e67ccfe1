"""Runs the indexer in a child process, where parsing cannot slow a picker's redraws."""

import contextlib
import json
import sys
import threading
from typing import TYPE_CHECKING

from earmark.search.query import Progress
from earmark.stores.directory import Stores

if TYPE_CHECKING:
    from subprocess import Popen


class BackgroundIndexer:
    def __init__(self, stores: Stores) -> None:
        import subprocess

        # None while there is nothing to read.
        self.progress: Progress | None = None
        # True until the first pass over the transcripts has ended.
        self.running = True
        self.problem: str | None = None
        # The child was killed or could not start, so searches have to read for themselves.
        self.has_ended = False
        self._child: Popen[bytes] | None = None
        paths = stores.paths
        folders = (stores.cwd, paths.home, paths.config, paths.data, paths.cache)
        with contextlib.suppress(OSError):
            self._child = subprocess.Popen(
                # -P: the working directory is somebody's project, whose modules must not shadow ours.
                [sys.executable, "-P", "-m", "earmark.search.indexing_process", *map(str, folders)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._listener = threading.Thread(target=self._listen, args=(dict(paths.environ),), daemon=True)
        self._listener.start()

    def _listen(self, environ: dict[str, str]) -> None:
        if self._child:
            self._follow(self._child, environ)
        # Set first: a picker searches again once it sees that indexing is over.
        self.has_ended = True
        self.progress, self.running = None, False

    def _follow(self, child: "Popen[bytes]", environ: dict[str, str]) -> None:
        assert child.stdin and child.stdout
        with contextlib.suppress(OSError, ValueError), child.stdout as lines:
            child.stdin.write(json.dumps(environ).encode() + b"\n")
            child.stdin.flush()
            for report in map(json.loads, lines):
                if isinstance(report, list):
                    self.progress = Progress(*report) if report[0] < report[1] else None
                else:
                    self.progress, self.running, self.problem = None, False, report

    def stop(self) -> None:
        """What was not yet committed is read again next time."""
        if self._child is None:
            return
        self._child.kill()
        self._child.wait()
        self._listener.join()
        assert self._child.stdin
        with contextlib.suppress(OSError):
            self._child.stdin.close()
