"""The user's three folders of ours. A hook that has nothing to say loads this, so it imports nothing slow."""

import os
import sys


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", ".config", "Library/Application Support", content="settings.json")


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", ".local/share", "Library/Application Support")


def cache_folder() -> str:
    return _folder("XDG_CACHE_HOME", ".cache", "Library/Caches")


def _folder(variable: str, default: str, default_on_macos: str, *, content: str = "") -> str:
    is_macos = sys.platform == "darwin"
    usual = os.path.join(os.path.expanduser("~"), default_on_macos if is_macos else default, "earmark")
    base = os.environ.get(variable, "")
    # An empty or a relative value is ignored, as the XDG specification says.
    if not os.path.isabs(base):
        return usual
    wanted = os.path.join(base, "earmark")
    # On macOS some installations have ignored the variable. What they stored stays in use until it is moved.
    if is_macos and os.path.exists(f"{usual}/{content}") and not os.path.exists(f"{wanted}/{content}"):
        return usual
    return wanted
