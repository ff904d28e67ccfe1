"""Paths that a line names and that are gone. Most missing ones are examples, so only those that git once had count."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from earmark.operations.instructions.mentions import Mention
from earmark.operations.instructions.problem import Problem
from earmark.system.git import ask_git
from earmark.system.paths import is_within

# A whole word with a slash or an ending. Part of an address, a pattern or a placeholder is none.
_PATH = r"""(?<![^\s`'"(\[*])@?([\w.-]++(?:/[\w.@-]*+)*+)(?=$|[\s`'"),:;#\]]|\*\*(?!/))"""
_GIT_SECONDS = 20


def gone_paths(checkout: Path, mentions: Iterable[Mention]) -> list[Problem]:
    top = str(checkout)
    missing = [
        (mention, name, places)
        for mention in mentions
        if is_within(mention.file.real, top) or mention.file.origin == "memory"
        for name in _names(mention.meant, is_code=mention.is_code)
        if (places := _missing_places(top, mention.file.real, name))
    ]
    gone = _once_tracked(checkout, {place for _, _, places in missing for place in places})
    if not gone:
        return []
    # A sparse checkout lacks what git still has, and a short name may mean a file further down.
    listed = _git(checkout, "ls-files", "-z", "-t")
    present = [entry[2:] for entry in listed if entry[0] == "S" or os.path.lexists(f"{top}/{entry[2:]}")]
    tracked = "".join(f"/{path}/\0" for path in present)
    return [
        Problem(
            kind="gone",
            path=mention.file.path,
            line=mention.line,
            text=f"Line {mention.line} names {name}, which git once had and which is gone.",
            quoted=mention.whole,
            subject=name,
        )
        for mention, name, places in missing
        if not gone.isdisjoint(places) and f"/{os.path.normpath(name)}/" not in tracked
    ]


def _names(line: str, *, is_code: bool) -> Iterator[str]:
    """In prose a slash may mean "or", so there a path also needs an ending, a last slash or quotes."""
    for word in dict.fromkeys(re.findall(_PATH, line)):
        name = word.rstrip(".")
        is_marked = is_code or any(f"{mark}{name}" in line for mark in ("`", "](", '"'))
        if "." in name or name.endswith("/") or ("/" in name and is_marked):
            yield name


def _missing_places(top: str, file: str, name: str) -> list[str]:
    """Where in the checkout the name may point: from the file or from the top. Empty if it is at either."""
    places = {os.path.normpath(os.path.join(folder, name)) for folder in (os.path.dirname(file), top)}
    if any(map(os.path.lexists, places)):
        return []
    return [os.path.relpath(place, top) for place in places if is_within(place, top)]


def _once_tracked(checkout: Path, places: set[str]) -> set[str]:
    """Less those that git now ignores, which are made by a build or by each person."""
    if not places:
        return set()
    log = ("log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "HEAD", "--")
    added = "".join(f"\0{path}/" for path in _git(checkout, "--literal-pathspecs", *log, *sorted(places)))
    had = {place for place in places if f"\0{place}/" in added}
    asked = "".join(f"{place}\0{place}/\0" for place in had)
    ignored = _git(checkout, "check-ignore", "-z", "--stdin", stdin=asked)
    return had - {place.rstrip("/") for place in ignored}


def _git(checkout: Path, *arguments: str, stdin: str = "") -> list[str]:
    answer = ask_git(checkout, *arguments, stdin=os.fsencode(stdin), seconds=_GIT_SECONDS)
    return [entry for entry in os.fsdecode(answer.stdout).split("\0") if entry] if answer else []
