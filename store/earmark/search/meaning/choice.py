"""The model that the person has turned on. While there is no file of it, meaning is off."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from earmark.errors import StoreError
from earmark.system.files import make_private_folder, replace_file, stamp
from earmark.system.paths import Paths

FILES = ("config.json", "vocab.txt", "model.safetensors")

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# The SHA-256 of each of its files.
DEFAULT_HASHES = [
    "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
]

HOW_TO_INSTALL = (
    'In earmark\'s clone, run `pipx install --force ".[meaning]"` or `uv tool install --force ".[meaning]"`; '
    'with pip, `pip install ".[meaning]"`.'
)


class Choice(NamedTuple):
    folder: str
    # Of each of `FILES`. While the stamps hold, the hashes need no checking.
    hashes: list[str]
    stamps: list[str]
    # The vectors of usual_prompts.txt, in hexadecimal.
    usual_prompts: str

    @property
    def model_id(self) -> int:
        """Stored with each vector."""
        return int(hashlib.sha256("".join(self.hashes).encode()).hexdigest()[:8], 16)

    def save(self, paths: Paths) -> None:
        make_private_folder(paths.meaning_choice.parent)
        replace_file(paths.meaning_choice, json.dumps(self._asdict()).encode())

    def check_files(self, *, thoroughly: bool = False) -> None:
        folder = Path(self.folder)
        if thoroughly or stamps_in(folder) != self.stamps:
            for name, was, now in zip(FILES, self.hashes, hashes_in(folder), strict=True):
                if now != was:
                    raise ValueError(f"{name} has changed" if now else f"{name} is missing")


def read_choice(paths: Paths) -> Choice:
    with suppress(OSError, ValueError, TypeError):
        choice = Choice(**json.loads(paths.meaning_choice.read_bytes()))
        if _is_whole(choice):
            return choice
    raise StoreError(
        f"{paths.meaning_choice} cannot be read, so search goes by words alone. Run `earmark meaning on`."
    )


def _is_whole(choice: Choice) -> bool:
    texts = [choice.folder, choice.usual_prompts, *choice.hashes]
    are_texts = all(text and isinstance(text, str) and "\0" not in text for text in texts)
    return are_texts and len(choice.hashes) == len(FILES)


def stamps_in(folder: Path) -> list[str]:
    # In a hub's cache, the files are links.
    return [stamp(Path(os.path.realpath(folder / name))) for name in FILES]


def hashes_in(folder: Path) -> list[str]:
    """Empty for a file that is missing."""
    return [_hash(folder / name) if (folder / name).is_file() else "" for name in FILES]


def _hash(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


@contextmanager
def naming_faults(folder: Path | str, next_step: str) -> Iterator[None]:
    """Round the loading of a model, which can fail in as many ways as its files can be wrong."""
    try:
        yield
    except ImportError as error:
        raise StoreError(
            f"Search by meaning needs the extra `meaning`, as {error.name or 'numpy'} cannot be loaded. "
            + HOW_TO_INSTALL
        ) from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise StoreError(f"The model in {folder} cannot be used: {cause}. {next_step}") from None
