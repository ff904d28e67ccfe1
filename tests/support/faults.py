"""Runs work in a real, forked process that can be made to fail or die, or to meet a hostile system."""

import builtins
import ctypes
import errno
import io
import os
import pickle
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import traceback
import warnings
from typing import NamedTuple

from earmark.errors import explain
from earmark.system import calls
from support.world import home_variables, lacking

# Turns the short runs that suit CI into the full ones.
THOROUGH = bool(os.environ.get("EARMARK_THOROUGH"))


class Outcome(NamedTuple):
    result: object = None
    # What a door would show.
    error: str | None = None
    killed: bool = False


class Child:
    """Forked, since a fresh Python would cost ten times as much. Keep no database open while making one."""

    def __init__(self, work):
        reading, writing = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            self.pid = os.fork()
        if self.pid == 0:
            try:
                os.write(writing, pickle.dumps(_outcome_of(work)))
            finally:
                os._exit(0)
        os.close(writing)
        self._reading = reading

    def outcome(self):
        with open(self._reading, "rb") as pipe:
            told = pipe.read()
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        if status == -signal.SIGKILL:
            return Outcome(killed=True)
        outcome = pickle.loads(told)
        assert "bug in earmark" not in (outcome.error or ""), outcome.error
        return outcome


def _outcome_of(work):
    try:
        return Outcome(work())
    except BaseException as error:
        message = explain(error)
        if "bug in earmark" in message:
            message += traceback.format_exc()
        return Outcome(error=message)


def in_child(work):
    return Child(work).outcome()


def kill_at(function, *arguments, machine=None):
    """Runs a command that dies on calling this function, which is named with its module."""
    script = f"""
import os, pkgutil, earmark_cli.main
holder, _, name = {function!r}.rpartition(".")
setattr(pkgutil.resolve_name(holder), name, lambda *arguments: os.kill(os.getpid(), 9))
earmark_cli.main.main({[*map(str, arguments)]!r})"""
    place = {"cwd": machine.cwd, "env": os.environ | home_variables(machine.home)} if machine else {}
    assert subprocess.run([sys.executable, "-c", script], **place).returncode == -signal.SIGKILL


_FILE_CALLS = ("replace", "rename", "link", "unlink", "mkdir", "rmdir", "chmod", "fchmod")
_WRITING_SQL = re.compile(
    r"\s*(INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER|COMMIT|VACUUM|PRAGMA (wal_checkpoint|journal_mode))",
    re.I,
)


class Saboteur:
    """For a child: numbers the write steps since `arm`, and at step `at` fails once or kills the process.

    A step is a system call that changes a file, or an SQL statement that writes. What happens inside a
    statement is SQLite's own concern.
    """

    def __init__(self):
        self.arm()
        for name in _FILE_CALLS:
            setattr(os, name, self._counted(name, getattr(os, name)))
        calls.flush_to_disk = self._counted("fsync", calls.flush_to_disk)
        self._watch_opening()
        self._watch_sqlite()

    def arm(self, at=None, how=None):
        self.steps = []
        self._at, self._how = at, how

    def step(self, what, *, is_sql=False, first=lambda: None):
        self.steps.append(what)
        if len(self.steps) - 1 != self._at:
            return
        first()
        if self._how == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if not is_sql:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        raise error

    def _counted(self, name, real):
        def call(target, *arguments, **options):
            self.step(f"{name} {_name_of(target)}")
            return real(target, *arguments, **options)

        return call

    def _watch_opening(self):
        saboteur, real_os_open, real_open = self, os.open, builtins.open

        def os_open(path, flags, *arguments, **options):
            if flags & (os.O_CREAT | os.O_TRUNC):
                saboteur.step(f"create {_name_of(path)}")
            return real_os_open(path, flags, *arguments, **options)

        class TornFile(io.FileIO):
            def write(self, content):
                half = bytes(content[: len(content) // 2])
                saboteur.step(f"write {_name_of(self.name)}", first=lambda: io.FileIO.write(self, half))
                return super().write(content)

        def any_open(file, mode="r", *arguments, **options):
            if mode in ("wb", "xb", "ab") and not options:
                return io.BufferedWriter(TornFile(file, mode[0]))
            return real_open(file, mode, *arguments, **options)

        os.open, builtins.open, io.open = os_open, any_open, any_open

    def _watch_sqlite(self):
        saboteur, real_connect = self, sqlite3.connect

        class Connection(sqlite3.Connection):
            file = ":memory:"

            def _note(self, statement):
                if self.file != ":memory:" and _WRITING_SQL.match(statement):
                    is_inside = self.in_transaction and statement != "COMMIT"
                    words = " ".join(statement.split()[:3])
                    saboteur.step(f"{'within' if is_inside else 'sql'} {self.file}: {words}", is_sql=True)

            def execute(self, statement, *values):
                self._note(statement)
                return super().execute(statement, *values)

            def executemany(self, statement, *values):
                self._note(statement)
                return super().executemany(statement, *values)

        def connect(database, **options):
            connection = real_connect(database, **options, factory=Connection)
            connection.file = _name_of(database).partition("?")[0]
            return connection

        sqlite3.connect = connect


def _name_of(target):
    if isinstance(target, int):
        return "folder" if os.path.isdir(target) else "file"
    return os.path.basename(str(target))


def limit_file_size(size):
    """For a child: the kernel refuses every write past this offset, as a full disk would, SQLite's too."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def need_permissions():
    if os.geteuid() == 0 and sys.platform != "linux":
        lacking("root ignores permissions here")


def obey_permissions():
    """For a child: root gives up its capabilities, so that a read-only folder is read-only for it too."""
    if os.geteuid() == 0:
        version_3, this_process = 0x20080522, 0
        header, none = (ctypes.c_uint32 * 2)(version_3, this_process), (ctypes.c_uint32 * 6)()
        libc = ctypes.CDLL(None)
        # `access` would otherwise still answer for root.
        set_securebits, no_setuid_fixup = 28, 4
        libc.prctl(set_securebits, no_setuid_fixup, 0, 0, 0)
        assert libc.capset(header, none) == 0
