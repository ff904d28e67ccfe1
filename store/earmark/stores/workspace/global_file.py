"""The database of the records that hold in every project. It lies in the data folder, whatever the settings say."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.stores.workspace.connection import DatabaseFile
from earmark.system.files import make_private_folder


class GlobalFile(DatabaseFile):
    @property
    def path(self) -> Path:
        return self._paths.global_records

    @contextmanager
    def writing(self, *, back_up: bool = True) -> Iterator[sqlite3.Connection]:
        self.refuse_if_off()
        make_private_folder(self.path.parent)
        with super().writing(back_up=back_up) as connection:
            yield connection
