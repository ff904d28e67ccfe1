"""A real program in a pseudo-terminal, with its screen kept by a terminal emulator."""

import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios

import pyte

from support.world import wait_until

KEYS = {
    "enter": "\r",
    "escape": "\x1b",
    "tab": "\t",
    "shift+tab": "\x1b[Z",
    "backspace": "\x7f",
    "delete": "\x1b[3~",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    "f1": "\x1bOP",
    "f2": "\x1bOQ",
}


def key_bytes(key):
    if key.startswith("alt+"):
        return "\x1b" + key_bytes(key.removeprefix("alt+"))
    if key.startswith("ctrl+"):
        return chr(ord(key[-1].upper()) & 0x1F)
    return key if len(key) == 1 else KEYS[key]


class _Screen(pyte.Screen):
    def report_device_status(self, *arguments, **options):
        """pyte trips over the private status queries that some programs send."""

    def select_graphic_rendition(self, *attributes, private=False):
        if not private:
            super().select_graphic_rendition(*attributes)


class Terminal:
    def __init__(self, command, *, columns=120, rows=30, cwd=None, env=None, stdout=None, **options):
        self.screen = _Screen(columns, rows)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, self._slave = os.openpty()
        self.resize(columns, rows)
        self._modes_at_start = termios.tcgetattr(self._slave)
        self.process = subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd,
            env=os.environ | (env or {}),
            stdin=options.pop("stdin", self._slave),
            stdout=stdout or self._slave,
            stderr=self._slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
            **options,
        )

    def read(self):
        while select.select([self._master], [], [], 0)[0]:
            chunk = os.read(self._master, 65536)
            self.raw += chunk
            self._stream.feed(chunk)

    def lines(self):
        self.read()
        cells = self.screen.buffer
        columns = range(self.screen.columns)
        return ["".join(cells[y][x].data for x in columns).rstrip() for y in range(self.screen.lines)]

    def text(self):
        return "\n".join(self.lines())

    def type(self, text):
        os.write(self._master, text.encode())

    def press(self, *keys):
        self.type("".join(map(key_bytes, keys)))

    def paste(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~")

    def resize(self, columns, rows):
        self.read()
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def wait(self, condition, what):
        def holds():
            self.read()
            return condition()

        return wait_until(holds, lambda: f"Waited in vain for {what}:\n{self.text()}")

    def wait_for(self, *texts):
        self.wait(lambda: all(text in self.text() for text in texts), texts)

    def wait_gone(self, text):
        self.wait(lambda: text not in self.text(), f"{text!r} to go")

    def wait_exit(self):
        self.wait(lambda: self.process.poll() is not None, "the program to end")
        self.read()
        return self.process.returncode

    def is_sound(self):
        """Whether line modes, screen, cursor, mouse and paste mode are as a shell expects them."""
        self.read()
        left_on = [
            mode
            for mode in (1049, 1000, 1003, 1006, 2004)
            if self.raw.rfind(b"\x1b[?%dh" % mode) > self.raw.rfind(b"\x1b[?%dl" % mode)
        ]
        same_modes = termios.tcgetattr(self._slave)[:4] == self._modes_at_start[:4]
        return same_modes and not left_on and not self.screen.cursor.hidden

    def close(self):
        if self.process.poll() is None:
            # macOS refuses a signal to a group whose processes have all just ended.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self._master)
        os.close(self._slave)
