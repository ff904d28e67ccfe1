"""Every tool, and the one way to call them."""

from earmark.errors import NotFound, Refused, explain
from earmark.memory import Memory, ModelMemory
from earmark.text import encodable, preview
from earmark_agent.tools import notes, workspace
from earmark_agent.tools.arguments import checked
from earmark_agent.tools.tool import Result, Tool

_TOOLS = {tool.name: tool for tool in (*notes.TOOLS, *workspace.TOOLS)}
_SUMMARY_LENGTH = 160


def all_tools() -> dict[str, Tool]:
    return _TOOLS


def offered_tools(memory: Memory) -> list[Tool]:
    """Those that the settings leave on. Users pay for a declared tool on every request."""
    model = memory.for_model()
    return [tool for tool in _TOOLS.values() if model.why_tools_are_off(tool.store) is None]


def find_tool(name: str, *, prefix: str = "") -> Tool:
    """Among those whose names start with `prefix`."""
    names = [each for each in _TOOLS if each.startswith(prefix)]
    if name not in names:
        raise NotFound(f"There is no tool named {preview(name, 40)!r}; there are: {', '.join(names)}.")
    return _TOOLS[name]


def call(memory: Memory, tool: Tool, arguments: object) -> Result:
    """Never raises: a failure is a result that the model can act on."""
    try:
        memory.refresh()
        model = memory.for_model()
        memory.finish_interrupted()
        if reason := model.why_tools_are_off(tool.store):
            raise Refused(reason)
        result = tool.run(model, checked(tool.schema, {} if arguments is None else arguments))
    except Exception as error:
        problem = explain(error)
        result = Result(problem, {"error": problem}, problem, is_error=True)
    text, structured, summary = ModelMemory.redacted([result.text, result.structured, result.summary])
    return Result(encodable(text), structured, preview(summary, _SUMMARY_LENGTH), result.is_error)
