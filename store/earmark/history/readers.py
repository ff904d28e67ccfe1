"""The reader of every agent that earmark knows."""

from collections.abc import Iterable
from pathlib import Path

from earmark.history.claude import ClaudeReader
from earmark.history.codex import CodexReader
from earmark.history.gemini import GeminiReader
from earmark.history.model import Reader
from earmark.history.opencode import OpenCodeReader
from earmark.history.pi import OhMyPiReader, PiReader
from earmark.settings import Settings
from earmark.system.paths import Paths


def all_readers(paths: Paths, settings: Settings, pi_folders: Iterable[str | Path]) -> list[Reader]:
    """`pi_folders` are searched for pi's sessions as well as its default folder and `history.folders`."""
    folders = [*settings["history.folders"], *pi_folders]
    return [
        PiReader(paths, folders),
        ClaudeReader(paths),
        CodexReader(paths),
        GeminiReader(paths),
        OpenCodeReader(paths),
        OhMyPiReader(paths, folders),
    ]
