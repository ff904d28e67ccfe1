"""The one way in which every door checks and calls a tool."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import NotFound, Refused
from earmark_agent.tools.arguments import checked
from earmark_agent.tools.registry import all_tools, call, find_tool
from earmark_agent.tools.tool import Result, Tool
from support.secrets import github_token

PROPERTIES = {
    "text": {"type": "string"},
    "limit": {"type": "integer", "minimum": 1},
    "kind": {"type": "string", "enum": ["fact", "lesson"]},
    "files": {"type": "array", "items": {"type": "string"}},
    "pin": {"type": "boolean"},
}
ECHO = Tool(
    "echo",
    "Says it back.",
    PROPERTIES,
    lambda memory, given: Result(
        given["text"], {"given": given, "author": memory.backend.author}, given["text"]
    ),
    store="workspace",
    required=("text",),
)


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ({"limit": "3"}, {"limit": 3}),
        ({"limit": 3.0}, {"limit": 3}),
        ({"limit": None}, {}),
        ({"kind": " Lesson"}, {"kind": "lesson"}),
        ({"files": "a.py"}, {"files": ["a.py"]}),
        ({"files": '["a.py", "b.py"]'}, {"files": ["a.py", "b.py"]}),
        ({"pin": "false"}, {"pin": False}),
        ({"text": 8080}, {"text": "8080"}),
        ({"text": "half \ud83d"}, {"text": "half \ufffd"}),
    ],
)
def test_a_slip_with_a_plain_meaning_is_forgiven(slip, meant):
    assert checked(ECHO.schema, {"text": "x"} | slip) == {"text": "x"} | meant


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "`text` is required"),
        ([], "The arguments must be a JSON object"),
        ({"text": ["x"]}, "`text` must be text"),
        ({"text": "x", "limit": True}, "`limit` must be a whole number"),
        ({"text": "x", "limit": 2.5}, "`limit` must be a whole number"),
        ({"text": "x", "limit": 0}, "`limit` must be at least 1"),
        ({"text": "x", "kind": "plan"}, "`kind` must be one of: fact, lesson"),
        ({"text": "x", "files": [{}]}, "`files[0]` must be text"),
        ({"text": "x", "body": "lost"}, "There is no argument `body`; there are: text, limit"),
    ],
)
def test_a_bad_argument_is_named(memory, arguments, complaint):
    result = call(memory, ECHO, arguments)
    assert result.is_error
    assert complaint in result.text


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(list(PROPERTIES)), JSON | JSON.map(json.dumps), max_size=2))
def test_any_arguments_are_refused_or_come_out_settled(arguments):
    try:
        accepted = checked(ECHO.schema, {"text": "x"} | arguments)
    except Refused as refusal:
        assert "`" in str(refusal)
    else:
        assert checked(ECHO.schema, accepted) == accepted


def test_no_part_of_a_result_holds_a_secret(memory):
    result = call(memory, ECHO, {"text": f"use {github_token()}"})
    assert result.text.startswith("use ")
    assert github_token() not in repr(result)


def test_the_model_is_the_author_during_the_call_only(memory):
    assert call(memory, ECHO, {"text": "x"}).structured["author"] == "model"
    assert memory.backend.author == "person"


def test_a_tool_that_is_off_says_why(memory):
    memory.settings.set("workspace.enabled", False)
    result = call(memory, ECHO, {"text": "x"})
    assert (result.is_error, result.text) == (
        True,
        "The workspace tools are off: workspace.enabled is false.",
    )


def test_an_unknown_tool_lists_the_known_ones():
    with pytest.raises(NotFound, match="memory_search"):
        find_tool("memory_serch")


@pytest.mark.parametrize(
    ("prefix", "most_tools", "most_characters"), [("memory_", 7, 4000), ("punched_", 4, 2800), ("", 11, 7000)]
)
def test_the_declarations_stay_small(prefix, most_tools, most_characters):
    declared = [
        {"name": tool.name, "description": tool.description, "parameters": tool.schema}
        for tool in all_tools().values()
        if tool.name.startswith(prefix)
    ]
    assert 0 < len(declared) <= most_tools
    assert len(json.dumps(declared)) < most_characters
