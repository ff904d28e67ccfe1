"""The picker on real stores, without a terminal: keys go in by name, and the screen comes out as text."""

import queue
import subprocess

from earmark_tui.program import PickerProgram
from earmark_tui.request import Request
from earmark_tui.shell.frame import Frame
from support.world import wait_until


class Driver:
    """Also the picker's host. Each step returns once the rows and counts that it asked for have arrived."""

    def __init__(self, memory, *, columns=120, rows=30, **request):
        self.size = (columns, rows)
        self.sent = []
        self._posted = queue.SimpleQueue()
        self.picker = PickerProgram(memory, Request(**request), self)
        self.picker.reload()

    def post(self, callback):
        self._posted.put(callback)

    def lend(self, command, cwd=None):
        return subprocess.call(command, cwd=cwd, stdin=subprocess.DEVNULL)

    def write(self, sequence):
        self.sent.append(sequence)

    def step(self):
        """Takes what the worker has delivered so far, and draws."""
        while not self._posted.empty():
            self._posted.get()()
        self.frame = Frame(*self.size)
        self.picker.draw(self.frame)

    def settle(self):
        def is_settled():
            was_idle = self.picker.worker.is_idle and self._posted.empty()
            self.step()
            return self.picker.finished or (was_idle and self.picker.worker.is_idle and self._posted.empty())

        wait_until(is_settled, lambda: self.frame.text())
        return self

    def press(self, *keys):
        """All in one burst, as from a fast typist."""
        for key in keys:
            self.picker.press(key)
        return self.settle()

    def type(self, text):
        return self.press(*("space" if key == " " else "enter" if key == "\n" else key for key in text))

    def search(self, text):
        self.picker.press("ctrl+u")
        return self.type(text)

    def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.screen.split("\n")) if text in line)
        self.frame.click(line.index(text), y)
        return self.settle()

    @property
    def screen(self):
        return self.frame.text()

    @property
    def footer(self):
        return self.screen.rpartition("\n")[2]

    @property
    def listed(self):
        """The first line of each row's item."""
        return [row.item.text.partition("\n")[0] for row in self.picker.screen.rows]

    @property
    def selected(self):
        return self.picker.screen.current.text.partition("\n")[0]

    @property
    def quote(self):
        assert self.picker.finished, self.screen
        return self.picker.outcome.text

    def styled(self, style):
        """The characters that are drawn in this style."""
        rows = (self.frame.cells(y) for y in range(self.frame.height))
        return "".join(char for row in rows for own, char in row if style in own.split())

    def close(self):
        self.picker.__exit__()
