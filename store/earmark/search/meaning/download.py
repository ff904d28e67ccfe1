"""Fetches the default model from its hub."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from earmark.errors import StoreError
from earmark.search.meaning.choice import DEFAULT_HASHES, DEFAULT_MODEL, FILES, hashes_in
from earmark.system.files import make_private_folder

_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_OTHER_WAY = "or fetch it another way and run `earmark meaning on --model FOLDER`."


def download(folder: Path, on_start: Callable[[], None] | None) -> None:
    """Only the files that are not there, whole, already. The hub's client draws the progress bars."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        make_private_folder(folder)
    except OSError as error:
        raise StoreError(f"{folder} cannot be made ({error.strerror}). Mend that, {_OTHER_WAY}") from None
    if on_start:
        on_start()
    for name in _wrong_files(folder):
        try:
            # Unless forced, the client may keep a wrong file, and tries a dead hub for half a minute.
            hf_hub_download(
                DEFAULT_MODEL, name, revision=_REVISION, local_dir=folder, token=False, force_download=True
            )
        except Exception as error:  # Those of its HTTP library have no common base with its own.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise StoreError(
                f"{name} of {DEFAULT_MODEL} could not be fetched ({cause}). "
                f"Check the connection and try again, {_OTHER_WAY}"
            ) from None
    # The client's notes on what it has fetched.
    shutil.rmtree(folder / ".cache", ignore_errors=True)
    if wrong := _wrong_files(folder):
        for name in wrong:
            (folder / name).unlink(missing_ok=True)
        raise StoreError(
            f"{wrong[0]} of {DEFAULT_MODEL} does not have the expected SHA-256, and was deleted. "
            f"Try again, {_OTHER_WAY}"
        )


def _wrong_files(folder: Path) -> list[str]:
    found = zip(FILES, hashes_in(folder), DEFAULT_HASHES, strict=True)
    return [name for name, actual, expected in found if actual != expected]
