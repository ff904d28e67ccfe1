"""The picker as a whole: a stack of screens, the marked items, and where each key goes."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

from earmark import undo
from earmark.errors import explain
from earmark.item import Item
from earmark.memory import Memory
from earmark.present import describe
from earmark.search.query import Progress
from earmark.text import _
from earmark_tui.keys.keymap import Keymap
from earmark_tui.request import Outcome, Request
from earmark_tui.shell.cells import Line
from earmark_tui.state.screen import Screen, identity
from earmark_tui.state.worker import Job, Worker
from earmark_tui.text.scroll import Scroll

T = TypeVar("T")
Failed = Callable[[Exception], None]
_COLOUR_DELAY_SECONDS = 0.08


class Host(Protocol):
    """The running full-screen app."""

    def post(self, callback: Callable[[], None]) -> None: ...

    def lend(self, command: Sequence[str], cwd: str | None = None) -> int: ...

    def write(self, text: str) -> None: ...


class Notice(NamedTuple):
    text: str
    style: str = "good"


class Change(NamedTuple):
    """What one key did, however many items it concerned."""

    reverts: list[undo.Revert]
    # What was selected then, and what the change was about.
    selected: Item | None
    subject: Item | None
    is_deletion: bool


class Picker:
    def __init__(self, memory: Memory, request: Request, keymap: "Keymap[Picker]", host: Host) -> None:
        self.memory = memory
        self.request = request
        self.keymap = keymap
        self.host = host
        self.worker = Worker(host.post, lambda: memory.search.interrupt())
        self.outcome = Outcome()
        self.finished = False
        self.notice: Notice | None = None
        # Until the first pass over the transcripts has ended; and how far that or a later pass has come.
        self.is_indexing = False
        self.progress: Progress | None = None
        # In the order of marking, which is the order of quoting.
        self.marked: dict[str, Item] = {}
        # The latest last.
        self.undoable: list[Change] = []
        self.is_working = False
        self._held: deque[tuple[str, Callable[[], None]]] = deque()
        self._colouring: object = None
        self.shows_emoji = True
        # How often the preview was moved on from where the width of the screen puts it.
        self.preview_turns = 0
        # The program puts the first one here.
        self.screens: list[Screen] = []

    @property
    def screen(self) -> Screen:
        return self.screens[-1]

    def chosen(self) -> list[Item]:
        """What an action applies to: the marked items in a list, else the selected one."""
        if self.marked and self.screen.uses_marks:
            return list(self.marked.values())
        return [self.screen.current] if self.screen.current else []

    def toggle_mark(self, item: Item) -> None:
        if self.marked.pop(identity(item), None) is None:
            self.marked[identity(item)] = item

    def unmark(self, items: Sequence[Item]) -> None:
        for item in items:
            self.marked.pop(identity(item), None)

    def replace(self, before: Item, after: Item) -> None:
        if self.marked.pop(identity(before), None):
            self.marked[identity(after)] = after
        for screen in self.screens:
            screen.replace(before, after)

    def key(self, action: str) -> str:
        """What to press for an action on the current screen."""
        return next(iter(self.keymap.labels(action, is_typing=self.screen.field is not None)), "")

    def folder(self, path: str) -> str:
        return describe.folder(path, self.memory.paths.home)

    def turn_preview(self) -> None:
        self.preview_turns += 1

    def open(self, screen: Screen) -> None:
        self.screens.append(screen)
        if not screen.has_loaded:
            screen.reload()

    def close(self) -> None:
        if len(self.screens) > 1:
            self.screens.pop()
        else:
            self.finish()

    def back(self) -> None:
        if self.screen.may_close():
            self.close()

    def finish(self, outcome: Outcome | None = None) -> None:
        self.outcome = outcome or Outcome()
        self.finished = True

    def tell(self, text: str, style: str = "good") -> None:
        self.notice = Notice(text, style)

    def fail(self, error: Exception, advice: str = "") -> None:
        """Shows the error. Keys typed ahead counted on success, and would hide it."""
        self._held.clear()
        self.tell(f"{explain(error)} {advice}".strip(), "error")

    def reload(self, *, quietly: bool = False) -> None:
        for screen in reversed(self.screens):
            screen.reload(quietly=quietly)

    def admit(self, key: str, run: Callable[[], None]) -> None:
        """Runs what a key does, now or when the rows that it needs are there."""
        self.screen.before_key()
        follows_leader = bool(self._held) and self._held[-1][0] in self.keymap.keys["more"]
        awaits_index = self.screen.awaits_index and not follows_leader
        if awaits_index and not (self.screen.is_loading or self.keymap.needs_rows(self, key)):
            # The person has seen that there is nothing yet, and moves on.
            self._held.clear()
        if not self._held:
            self.notice = None
        self._held.append((key, run))
        self._release()

    def interrupt(self) -> None:
        """Ctrl+C, which no setting can take away."""
        if self._held and self._held[-1][0] != "ctrl+c":
            # A save that was typed ahead still happens. A second Ctrl+C waits for nothing.
            self.admit("ctrl+c", self.cancel)
        else:
            self._held.clear()
            self.notice = None
            self.cancel()

    def cancel(self) -> None:
        self.finish()

    def clicked(self, run: Callable[[], object]) -> None:
        """A click is aimed at what is on the screen now, so it is never held for later."""
        if not self.is_working and not self._held:
            self.notice = None
            run()

    def read(
        self,
        slot: str,
        run: Callable[[], T],
        done: Callable[[T], None],
        failed: Failed | None = None,
        delay: float = 0,
    ) -> None:
        """Asks the library without holding up any key. A newer question in the same slot replaces it."""
        self.worker.submit(Job(run, self._then(done), self._then(failed or self.fail), slot, delay))

    def work(self, run: Callable[[], T], done: Callable[[T], None], failed: Failed | None = None) -> None:
        """Runs to its end, while later keys wait their turn."""
        self.is_working = True
        stop = self._stop_working
        self.worker.submit(Job(run, self._then(stop, done), self._then(stop, failed or self.fail)))

    def work_and_reload(
        self, run: Callable[[], T], done: Callable[[T], None], failed: Failed | None = None
    ) -> None:
        """Work after which every screen is read again, even if only part of it succeeded."""
        self.work(
            run, self._then(done, self._reload_after), self._then(failed or self.fail, self._reload_after)
        )

    def change(
        self,
        run: Callable[[], T],
        done: Callable[[T], None],
        failed: Failed | None = None,
        *,
        is_deletion: bool = False,
    ) -> None:
        """Work that writes. Whatever it writes, to whichever stores, is one step for Undo."""
        subject = next(iter(self.chosen()), None)
        change = Change([], self.screens[0].current, subject, is_deletion)

        def recorded() -> T:
            with undo.recording(change.reverts):
                return run()

        def succeeded(result: T) -> None:
            if change.reverts:
                self.undoable.append(change._replace(subject=result) if isinstance(result, Item) else change)
            done(result)
            if change.reverts and self.notice and self.notice.style == "good":
                said = self.notice.text
                gap = " " if said.endswith((".", "。")) else " · "
                self.tell(said + gap + _("{key} undoes it.", key=self.key("undo")))

        def stopped(error: Exception) -> None:
            if change.reverts:
                self.undoable.append(change)
            (failed or self.fail)(error)

        self.work_and_reload(recorded, succeeded, stopped)

    def colour(self, scroll: Scroll) -> None:
        """Has the code in view highlighted, a piece at a time, once the keys rest."""
        wanted = next(iter(scroll.uncoloured()), None)
        if wanted and wanted != self._colouring:
            document, piece = self._colouring = wanted
            run = partial(_highlight, document.shown_lines(piece), piece.language)
            self.read("colour", run, partial(document.colour, piece), delay=_COLOUR_DELAY_SECONDS)

    def _release(self) -> None:
        """Typing goes through at once, but Enter typed ahead of the results must act on those results."""
        while self._held and not (self.finished or self.is_working):
            key, run = self._held[0]
            if (self.screen.is_loading or self.screen.awaits_index) and self.keymap.needs_rows(self, key):
                return
            self._held.popleft()
            run()

    def _stop_working(self, value: object) -> None:
        self.is_working = False

    def _reload_after(self, value: object) -> None:
        self.reload()

    def _then(self, *callbacks: Callable[[Any], None]) -> Callable[[Any], None]:
        """Hands the worker's answer to each callback, and lets the keys that waited for it through."""

        def deliver(value: Any) -> None:
            for callback in callbacks:
                callback(value)
            self._release()

        return deliver


def _highlight(lines: list[str], language: str) -> list[Line]:
    from earmark_tui.text.highlight import highlighted

    return highlighted(lines, language)
