"""Every tool, and the one way to call them."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from earmark.errors import NotFound, Refused, explain
from earmark.text.clean import encodable, preview
from earmark_agent.tools.arguments import checked
from earmark_agent.tools.tool import Result, Tool

if TYPE_CHECKING:
    from earmark.memory import Memory

# Modules of this package, each with a sequence named TOOLS.
_MODULES: tuple[str, ...] = ("notes", "workspace")

_SUMMARY_LENGTH = 160


@cache
def all_tools() -> dict[str, Tool]:
    modules = [import_module(f"{__package__}.{name}") for name in _MODULES]
    return {tool.name: tool for module in modules for tool in module.TOOLS}


def offered_tools(memory: "Memory") -> list[Tool]:
    """Those that the settings leave on. Users pay for a declared tool on every request."""
    return [tool for tool in all_tools().values() if tool.why_off(memory) is None]


def find_tool(name: str) -> Tool:
    if name not in all_tools():
        raise NotFound(f"There is no tool named {preview(name, 40)!r}; there are: {', '.join(all_tools())}.")
    return all_tools()[name]


def call(memory: "Memory", tool: Tool, arguments: object) -> Result:
    """Never raises: a failure is a result that the model can act on. Secrets are redacted throughout."""
    from earmark.text.secrets import redact, redact_json

    author, memory.author = memory.author, "model"
    try:
        memory.settings.refresh()
        if reason := tool.why_off(memory):
            raise Refused(reason)
        result = tool.run(memory, checked(tool.schema, {} if arguments is None else arguments))
    except Exception as error:
        problem = explain(error)
        result = Result(problem, {"error": problem}, problem, is_error=True)
    finally:
        memory.author = author
    summary = preview(redact(result.summary), _SUMMARY_LENGTH)
    return Result(encodable(redact(result.text)), redact_json(result.structured), summary, result.is_error)
