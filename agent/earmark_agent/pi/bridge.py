"""The long-lived child of a pi session: takes numbered calls, and may ask questions back meanwhile.

    extension to bridge   {"id", "call", "arguments", "session"}   {"answer", "result" or "error"}
    bridge to extension   {"id", "result" or "error"}              {"action", "arguments", "question"?}

Calls run one at a time, in order. Each has a thread, so that one can wait for a dialog while others run.
"""

import threading
from collections import deque
from itertools import count
from queue import SimpleQueue
from typing import Any

from earmark.errors import Cancelled, Refused, explain
from earmark.text import printable
from earmark_agent.pi.channel import Channel
from earmark_agent.pi.session import Session

# How long unfinished work may keep the process alive once pi has gone.
_LINGER_SECONDS = 10.0


class _Turns:
    """A lock that is granted in the order in which it was asked for."""

    def __init__(self) -> None:
        self._queue: deque[threading.Event] = deque()
        self._guard = threading.Lock()

    def queue_up(self) -> threading.Event:
        turn = threading.Event()
        with self._guard:
            self._queue.append(turn)
            self._queue[0].set()
        return turn

    def pass_on(self) -> None:
        with self._guard:
            self._queue.popleft()
            if self._queue:
                self._queue[0].set()


class Bridge:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._session = Session(self)
        self._turns = _Turns()
        self._numbers = count(1)
        # Where each open question's answer goes, with the asker's next turn. None once the session is over.
        self._questions: dict[int, SimpleQueue[tuple[dict[str, Any] | None, threading.Event]]] | None = {}
        self._questions_guard = threading.Lock()

    def serve(self) -> None:
        """Returns when the input has ended and the session is wound up."""
        for message in self._channel:
            if "answer" in message:
                self._deliver(message)
            else:
                self._begin(message)
        # After a proper shutdown this one does nothing.
        self._begin({"call": "shutdown", "arguments": {"reason": "lost"}}).join(_LINGER_SECONDS)

    def tell(self, action: str, **arguments: Any) -> None:
        self._channel.send({"action": action, "arguments": arguments})

    def ask(self, action: str, **arguments: Any) -> Any:
        number = next(self._numbers)
        with self._questions_guard:
            if self._questions is None:
                raise Cancelled
            answers = self._questions[number] = SimpleQueue()
        self._channel.send({"action": action, "arguments": arguments, "question": number})
        self._turns.pass_on()
        answer, turn = answers.get()
        turn.wait()
        if answer is None:
            raise Cancelled
        if "error" in answer:
            raise Refused(str(answer["error"]))
        return answer.get("result")

    def _deliver(self, answer: dict[str, Any]) -> None:
        number = answer["answer"]
        with self._questions_guard:
            if self._questions and isinstance(number, int) and number in self._questions:
                self._questions.pop(number).put((answer, self._turns.queue_up()))

    def _cancel_questions(self) -> None:
        with self._questions_guard:
            for answers in (self._questions or {}).values():
                answers.put((None, self._turns.queue_up()))
            self._questions = None

    def _begin(self, message: dict[str, Any]) -> threading.Thread:
        if message.get("call") == "shutdown":
            self._cancel_questions()
            self._session.cancel_waits()
        thread = threading.Thread(target=self._run, args=(message, self._turns.queue_up()), daemon=True)
        thread.start()
        return thread

    def _run(self, message: dict[str, Any], turn: threading.Event) -> None:
        turn.wait()
        number = message.get("id") if isinstance(message.get("id"), int) else None
        try:
            result = self._session.handle(
                message.get("call"), message.get("arguments"), message.get("session")
            )
            self._channel.send({"id": number, "result": result})
        except Cancelled:
            self._channel.send({"id": number, "result": None})
        except Exception as error:
            self._channel.send({"id": number, "error": printable(explain(error))})
        finally:
            self._turns.pass_on()
