"""What a project's repository says about reaching one of its own remotes, for git to obey in another one."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from earmark.transfer.git_remote import GitFailed, Setting, run_git

_OF_CONNECTING = (
    r"^(core\.(sshcommand|askpass|gitproxy)|(ssh|http|credential|protocol)\..*|url\..*\.pushinsteadof"
    r"|remote\..*\.(proxy|proxyauthmethod|uploadpack|receivepack))$"
)
# git is given an address, not a remote's name, so that remote's own settings go by other keys.
_IN_PLACE_OF_REMOTES = {
    "proxy": "http.proxy",
    "proxyauthmethod": "http.proxyauthmethod",
    "uploadpack": "earmark.upload-pack",
    "receivepack": "earmark.receive-pack",
}


def absolute_address(remote: str, relative_to: Path) -> str:
    # As git decides: a colon before any slash makes it an address.
    is_folder = ":" not in remote.partition("/")[0]
    return os.path.abspath(relative_to / os.path.expanduser(remote)) if is_folder else remote


def connection_settings(checkout: Path, url: str) -> list[Setting]:
    """Empty for any other address, which must not be given the repository's keys or headers."""
    name = _remote_at(checkout, url)
    if name is None:
        return []
    # Those that hold everywhere reach git anyway, and a helper or a header must not count twice.
    general = Counter(_settings(checkout, f"--git-dir={os.devnull}"))
    settings, of_remote = [], []
    for setting in _settings(checkout):
        section, _, option = setting.key.rpartition(".")
        if section == f"remote.{name}":
            of_remote.append(Setting(_IN_PLACE_OF_REMOTES[option], setting.value))
        elif general[setting]:
            general[setting] -= 1
        elif not section.startswith("remote."):
            settings.append(setting)
    return [*settings, *of_remote]


def _remote_at(checkout: Path, url: str) -> str | None:
    with suppress(GitFailed):
        listing = os.fsdecode(run_git(checkout, "remote", "--verbose"))
        for name, address in re.findall(r"(?m)^(.+?)\t(.+) \(fetch\)", listing):
            if absolute_address(address, checkout) == url:
                return str(name)
    return None


def _settings(folder: Path, *options: str) -> list[Setting]:
    try:
        listing = os.fsdecode(run_git(folder, *options, "config", "--null", "--get-regexp", _OF_CONNECTING))
    except GitFailed:
        return []  # That is how git says that there are none.
    entries = (entry.partition("\n") for entry in listing.split("\0") if entry)
    return [Setting(key, value if has_value else "true") for key, has_value, value in entries]
