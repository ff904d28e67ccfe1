"""Tells at once, of most tool calls, that no record waits for them. It imports nothing slow, not even `typing`.

A cue is the checksum of a cited file's path or of a lesson's key, so it holds no one's words. A list of cues names
the files that it was derived from, each with its stamp, and counts for nothing once one of those has changed.
Whatever a list does not rule out is looked up in the records, so a list can never add to what a model is told.
"""

import json
import os
import stat
import zlib

from earmark.tool_call import ToolCall

FOLDER = "cues"
_FORMAT = 1
# A cue starts with one of these, which are no hexadecimal digits.
_READ, _MISTAKE = "r", "m"
# Where an SQLite database counts its changes, of which two may fall within one tick of the disk's clock.
_CHANGE_COUNTER = slice(24, 28)


class CueList:
    def __init__(self, cache: str, *owner: str) -> None:
        self._owner = [_FORMAT, *owner]
        self.path = os.path.join(cache, FOLDER, f"{_checksum(repr(self._owner))}.json")

    def read(self) -> str | None:
        """The cues, with spaces between. None if the list is missing, damaged or out of date."""
        try:
            with open(self.path, "rb") as file:
                stored = json.loads(file.read())
            is_current = stored["owner"] == self._owner and stamps_of(stored["stamps"]) == stored["stamps"]
            return str(stored["cues"]) if is_current else None
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            return None

    def content(self, cues: list[str], stamps: dict[str, str]) -> bytes:
        """The stamps must have been taken before the cues were read."""
        return json.dumps({"owner": self._owner, "stamps": stamps, "cues": " ".join(cues)}).encode()


class Cues:
    """`place` stands for all that decides whose memory a session has, besides files."""

    def __init__(self, cache: str, *, place: str, session: str) -> None:
        # Those of all records.
        self.listed = CueList(cache, place)
        # Those for which this session has been told all that it will be.
        self.answered = CueList(cache, place, session)

    def rule_out(self, call: ToolCall) -> bool:
        listed = self.listed.read()
        if listed is None:
            return False
        given = set(given_by(call, listed))
        return not given or given <= set((self.answered.read() or "").split())


def given_by(call: ToolCall, listed: str) -> list[str]:
    """Those of the `listed` cues that the call gives."""
    cues: list[str] = []
    if _READ in listed:
        cues += map(file_cue, call.files_read())
    if _MISTAKE in listed and (key := call.mistake_key()):
        cues.append(mistake_cue(key))
    return [cue for cue in cues if cue in listed]


def file_cue(real_path: str) -> str:
    return _READ + _checksum(real_path)


def mistake_cue(key: str) -> str:
    return _MISTAKE + _checksum(key.lower())


def stamps_of(paths: list[str]) -> dict[str, str]:
    """Not while this process holds a lock on one of them, which closing the file would release."""
    return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> str:
    """Of a folder, it tells only which one that is."""
    try:
        info = os.stat(path)
        if not stat.S_ISREG(info.st_mode):
            return str(info.st_ino)
        with open(path, "rb", buffering=0) as file:
            changes = zlib.crc32(file.read(_CHANGE_COUNTER.stop)[_CHANGE_COUNTER])
    except OSError:
        return ""
    return f"{info.st_ino}-{info.st_size}-{info.st_mtime_ns}-{info.st_ctime_ns}-{changes}"


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'surrogatepass')):08x}"
