"""Which conversation is the last one here. It needs no index, so it is as quick on the first day as later."""

import contextlib
import heapq
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Generic, Literal, NamedTuple, TypeVar

from earmark import clock
from earmark.context.digest import Digest
from earmark.context.unfinished import unfinished_sessions
from earmark.errors import EarmarkError
from earmark.history.kept import KeptTranscripts
from earmark.history.model import Reader, Transcript
from earmark.history.records import directory, moment, parse_object, peek
from earmark.search.entries import INNER_WORKTREE
from earmark.search.scopes import Scopes, local_path
from earmark.stores.directory import Stores
from earmark.system.project import find_project, real_folder

T = TypeVar("T")

# "scripted" is a program's run of one prompt, and "talk" a few minutes that changed nothing.
Weight = Literal["scripted", "talk", "work"]

_TALK_REQUESTS = 5
_TALK_LASTS = 5 * clock.MINUTE
# Talk gives way to work that is at most this much older.
_WORK_STAYS = 2 * clock.WEEK
# The distance of another package. Below this, it is the number of folders up to where a conversation began.
ELSEWHERE = 1000
_OTHER_WORKTREE = 1001
# A hook has three seconds. So many of the newest transcripts are looked at however long that takes.
_LISTING_SECONDS = 1.0
_ALWAYS_LISTED = 200
_CWD = re.compile(rb'"cwd": ?"(?:[^"\\]|\\.)*"')
_TIME = re.compile(rb'"timestamp": ?(?:"(\d[^"]{9,40})"|(\d{10,16}))')


class Found(NamedTuple, Generic[T]):
    value: T
    distance: int
    time: int
    weight: Weight


class Candidate(NamedTuple, Generic[T]):
    """What is known of a conversation before it is read."""

    distance: int
    # It ended no later than this.
    latest: int
    # None if there is nothing in it to take up.
    read: Callable[[], Found[T] | None]


class Nearby(NamedTuple):
    """A transcript of this project."""

    reader: str
    key: str
    distance: int
    latest: int
    # pi's transcripts do not tell, but its extension has.
    is_scripted: bool = False


def weight_of(digest: Digest) -> Weight:
    if digest.is_scripted and digest.prompts <= 1:
        return "scripted"
    # What was typed into the agent's own dialogs belongs to the request before it.
    requests = [request for request in digest.own_requests if request.kind not in ("refusal", "choice")]
    is_brief = len(requests) <= _TALK_REQUESTS and digest.duration < _TALK_LASTS
    has_results = digest.files or digest.commits or digest.plan or digest.continues
    return "talk" if is_brief and not has_results else "work"


def last_of(candidates: Iterable[Candidate[T]]) -> T | None:
    """The newest of the nearest. Talk gives way to recent work, and a scripted run to anything."""
    talk = scripted = None
    for found in in_order(candidates):
        if talk and (found.distance > talk.distance or found.time < talk.time - _WORK_STAYS):
            break
        if found.weight == "work":
            return found.value
        if found.weight == "talk":
            talk = talk or found
        else:
            scripted = scripted or found
    chosen = talk or scripted
    return chosen.value if chosen else None


def in_order(candidates: Iterable[Candidate[T]]) -> Iterator[Found[T]]:
    """The nearest first, and among those the newest. Each is read only when it may be the next."""
    waiting: list[tuple[int, int, int, Candidate[T] | Found[T]]] = [
        (each.distance, -each.latest, number, each) for number, each in enumerate(candidates)
    ]
    heapq.heapify(waiting)
    while waiting:
        *_, number, each = heapq.heappop(waiting)
        if isinstance(each, Found):
            yield each
        elif found := each.read():
            # Nothing tells when a conversation really was that is dated in the future. It comes after the others.
            rank = 0 if clock.is_ahead(found.time) else -found.time
            heapq.heappush(waiting, (found.distance, rank, number, found))


class Places:
    """How far from the working directory a conversation took place."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        project = stores.project
        self._root, self._checkout = project.root, project.checkout
        self._here = stores.cwd.relative_to(project.checkout)
        self._former_names = Scopes(stores).here()
        self.distance = cache(self._distance)

    def distance_within(self, folder: Path, *, is_same_worktree: bool) -> int:
        """`folder` is from the top of its checkout."""
        if not is_same_worktree:
            return _OTHER_WORKTREE
        if folder.is_relative_to(self._here):
            return 0
        if self._here.is_relative_to(folder):
            return len(self._here.relative_to(folder).parts)
        return ELSEWHERE

    def _distance(self, recorded: str) -> int | None:
        """None for another project."""
        path = local_path(recorded)
        if path in self._former_names:
            return 0
        folder = Path(real_folder(path))
        project = find_project(folder)
        if project.root != self._root:
            return None
        inside = folder.relative_to(project.checkout)
        is_removed_worktree = INNER_WORKTREE.match(f"{inside}/") and not folder.exists()
        is_same = project.checkout == self._checkout and not is_removed_worktree
        return self.distance_within(inside, is_same_worktree=is_same)

    def transcripts(self, readers: dict[str, Reader]) -> list[Nearby]:
        """Those of this project, by a look at the ends of each file."""
        deadline, found = time.monotonic() + _LISTING_SECONDS, {}
        for listed in unfinished_sessions(self._stores).all():
            # A hook has told where these are, even if their agent keeps them in a folder that is not searched.
            agent, file, cwd = (str(listed.get(name)) for name in ("agent", "file", "cwd"))
            if agent in readers and os.path.isfile(file) and (distance := self.distance(cwd)) is not None:
                latest = _last_time(file) or clock.LATEST
                found[file] = Nearby(agent, file, distance, latest, listed.get("is_scripted") is True)
        everywhere = [(transcript, reader) for reader in readers.values() for transcript in reader.discover()]
        everywhere.sort(key=lambda pair: pair[0].modified, reverse=True)
        for number, (transcript, reader) in enumerate(everywhere):
            if self._stores.session and number > _ALWAYS_LISTED and time.monotonic() > deadline:
                break
            if transcript.key not in found and (nearby := self._nearby(reader, transcript)):
                found[transcript.key] = nearby
        with contextlib.suppress(EarmarkError, OSError):
            for transcript, conversation in KeptTranscripts(self._stores.paths).conversations():
                if conversation.cwd and (distance := self.distance(conversation.cwd)) is not None:
                    kept = Nearby(conversation.agent, transcript.key, distance, transcript.modified)
                    found.setdefault(transcript.key, kept)
        return list(found.values())

    def _nearby(self, reader: Reader, transcript: Transcript) -> Nearby | None:
        key = transcript.key
        # Subagents can be most of the files, and these need not be read to be passed over.
        if reader.is_of_subagent(key):
            return None
        cwd = reader.began_in(key) or _stated_directory(key)
        if cwd is None:
            with contextlib.suppress(Exception):  # One bad file never hides the rest.
                conversation = reader.read(key, "").conversation
                cwd = conversation.cwd if conversation else None
        if cwd is None or (distance := self.distance(cwd)) is None:
            return None
        # A copy of a home folder gives all its files one time.
        return Nearby(reader.agent, key, distance, _last_time(key) or transcript.modified)


def _stated_directory(file: str) -> str | None:
    stated = _CWD.search(peek(file, at_end=False))
    return directory(parse_object(b"{%s}" % stated[0]).get("cwd")) if stated else None


def _last_time(file: str) -> int | None:
    stated = _TIME.findall(peek(file, at_end=True))
    return max((moment(text.decode("latin-1") or int(number)) or 0 for text, number in stated), default=None)
