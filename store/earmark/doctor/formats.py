"""Noticing that an agent has changed its format, which leaves its newest conversations empty or one-sided."""

from collections.abc import Callable, Iterator
from itertools import islice

from earmark.backend import Backend
from earmark.doctor.finding import Finding
from earmark.history.agents import agent_named
from earmark.history.model import Reader, Reading

# A conversation or two may have been left without a prompt or an answer, but hardly this many in a row.
_IN_A_ROW = 5
_MOST_OPENED = 25


def check_formats(backend: Backend) -> Iterator[Finding]:
    for reader in backend.readers:
        title, errors = agent_named(reader.agent).title, list[OSError]()
        if sign := _sign_of_change(list(islice(_newest(reader, errors.append), _IN_A_ROW))):
            yield Finding("note", f"{title} may have changed its format: {sign}. Try a newer earmark.")
        if errors:
            cause = f"{errors[0].filename} cannot be read ({errors[0].strerror})"
            yield Finding("note", f"{cause}, so it is not searched. Check that {title} can open it.")


def _newest(reader: Reader, on_error: Callable[[OSError], None]) -> Iterator[tuple[str, Reading]]:
    """Without copies, and without subagents' transcripts, in which no person speaks."""
    for transcript in sorted(reader.discover(), key=lambda found: -found.modified)[:_MOST_OPENED]:
        try:
            reading = reader.read(transcript.key, "")
        except OSError as error:
            on_error(error)
            continue
        is_subagent = {message.part for message in reading.messages} == {"subagent"}
        if (reading.conversation or reading.problem) and not is_subagent:
            yield transcript.key, reading


def _sign_of_change(newest: list[tuple[str, Reading]]) -> str | None:
    for key, reading in newest:
        if not reading.messages and (reading.skipped or reading.conversation is None):
            return f"nothing was understood in {key}"
    messages = (message for _, reading in newest for message in reading.messages)
    roles = {message.role for message in messages if message.part != "subagent"}
    has_skipped = any(reading.skipped for _, reading in newest)
    for role, noun in (("user", "prompt"), ("assistant", "answer")):
        if role not in roles and (has_skipped or len(newest) == _IN_A_ROW):
            return f"no {noun} was found in its newest transcripts, such as {newest[0][0]}"
    return None
