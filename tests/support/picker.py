"""The real application on real stores, without a terminal: keys go in by name, and the screen comes out as text."""

import asyncio
import queue
import subprocess

from prompt_toolkit.application.current import set_app
from prompt_toolkit.data_structures import Size
from prompt_toolkit.input import DummyInput
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import DummyOutput

from earmark_tui.program import MenuProgram, PickerProgram
from earmark_tui.request import Request
from earmark_tui.shell.theme import Theme
from earmark_tui.toolkit.application import PickerApplication
from earmark_tui.toolkit.keyboard import event_of
from support.world import wait_until


class Driver:
    """Also the picker's host. Each step returns once the rows and counts that it asked for have arrived."""

    def __init__(self, memory, *, columns=120, rows=30, menu=None, **request):
        self.size = (columns, rows)
        self.sent = []
        self._posted = queue.SimpleQueue()
        self._loop = asyncio.new_event_loop()
        if menu:
            self.picker = MenuProgram(memory, menu, self)
        else:
            self.picker = PickerProgram(memory, Request(**request), self)
        display = DummyOutput()
        display.get_size = lambda: Size(columns=self.size[0], rows=self.size[1])
        self.application = PickerApplication(self.picker, Theme(memory.settings), DummyInput(), display)
        self.picker.reload()

    def post(self, callback):
        self._posted.put(callback)

    def lend(self, command, cwd=None):
        return subprocess.call(command, cwd=cwd, stdin=subprocess.DEVNULL)

    def write(self, sequence):
        self.sent.append(sequence)

    def _run(self, function, *arguments):
        """As the application's own loop would."""

        async def call():
            with set_app(self.application):
                function(*arguments)

        self._loop.run_until_complete(call())

    def _deliver(self):
        while not self._posted.empty():
            self._posted.get()()

    def _draw(self):
        application = self.application
        application.render_counter += 1
        application.before_render.fire()
        application.renderer.render(application, application.layout)
        application.layout.update_parents_relations()

    def step(self):
        """Takes what the worker has delivered so far, and draws."""
        self._run(self._deliver)
        self._run(self._draw)

    def settle(self):
        def is_idle():
            return self.picker.worker.is_idle and self._posted.empty()

        def is_settled():
            self._run(self._deliver)
            if not (self.picker.finished or is_idle()):
                return False
            self.step()
            return self.picker.finished or is_idle()

        wait_until(is_settled, lambda: self.step() or self.screen)
        return self

    def send(self, *events):
        """Without waiting for what they bring about."""
        for event in events:
            self._run(self.application.take, event)

    def press(self, *keys):
        """All in one burst, as from a fast typist."""
        self.send(*keys)
        return self.settle()

    def paste(self, text):
        self.send(KeyPress(Keys.BracketedPaste, text))

    def click_at(self, x, y):
        self.send(event_of(f"\x1b[<0;{x + 1};{y + 1}M"))

    def wheel_at(self, x, y, step):
        self.send(event_of(f"\x1b[<{65 if step > 0 else 64};{x + 1};{y + 1}M"))

    def type(self, text):
        return self.press(*("space" if key == " " else "enter" if key == "\n" else key for key in text))

    def search(self, text):
        self.send("ctrl+u")
        return self.type(text)

    def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.screen.split("\n")) if text in line)
        self.click_at(line.index(text), y)
        return self.settle()

    @property
    def cells(self):
        """The library's characters by row and column. A wide one is followed by an empty one."""
        drawn = self.application.renderer.last_rendered_screen.data_buffer
        return [[drawn[y][x] for x in range(self.size[0])] for y in range(self.size[1])]

    @property
    def screen(self):
        return "\n".join("".join(cell.char for cell in row).rstrip() for row in self.cells)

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
        name = f"class:ui.{style}"
        return "".join(cell.char for row in self.cells for cell in row if name in cell.style.split())

    def close(self):
        self.picker.__exit__()
        if not self._loop.is_closed():
            self._loop.run_until_complete(self.application.cancel_and_wait_for_background_tasks())
            self._loop.close()
