"""No agent's format is stable, so any field of any record may turn into anything."""

import json

import pytest

from earmark import clock
from support.sessions import conversation
from support.transcripts import LOGS, read_one

ODD_VALUES = (None, 7, "text", [], [["x"]], {"type": {}})


def places(value, path=()):
    children = ()
    if isinstance(value, dict):
        children = value.items()
    elif isinstance(value, list):
        children = enumerate(value)
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def write(agent, project):
    if agent == "pi":
        log = conversation(project, "question", "answer")
        log.name("name")
        return log
    log = LOGS[agent](project)
    answer = log.exchange("question", "answer")
    if agent == "codex":
        log.line("event_msg", type="thread_rolled_back", num_turns=0)
    if agent == "gemini":
        log.write({"$set": {"messages": list(log.said.values())}})
        log.write({"$patch": {"removeIds": [answer]}})
        log.write({"$rewindTo": answer})
    return log


@pytest.mark.parametrize("agent", ["pi", "claude", "codex", "gemini"])
def test_an_odd_field_never_costs_the_messages_after_it(project, agent):
    log = write(agent, project)
    log.user("the last word")
    *lines, last = log.path.read_text().splitlines()
    for number, line in enumerate(lines):
        for *way, key in places(json.loads(line)):
            for odd in ODD_VALUES:
                holder = record = json.loads(line)
                for step in way:
                    holder = holder[step]
                holder[key] = odd
                log.path.write_text(
                    "\n".join([*lines[:number], json.dumps(record), *lines[number + 1 :], last])
                )
                reading = read_one(agent)
                assert reading.messages[-1].text == "the last word", record
                assert all(isinstance(field, str | None) for field in reading.conversation), record
                assert all(isinstance(message.time, int) for message in reading.messages), record


@pytest.mark.parametrize("agent", ["pi", "claude", "codex", "gemini"])
def test_times_in_seconds_and_a_name_in_capitals_read_like_the_usual_ones(project, agent):
    log = write(agent, project)
    expected = read_one(agent).messages

    def in_seconds(record):
        time = clock.parse(record.get("timestamp"))
        return record | {"timestamp": time / clock.SECOND} if time else record

    records = [json.loads(line, object_hook=in_seconds) for line in log.path.read_text().splitlines()]
    log.path.unlink()
    log.path.with_suffix(".JSONL").write_text("\n".join(map(json.dumps, records)))
    assert read_one(agent).messages == expected
