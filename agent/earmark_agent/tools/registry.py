"""Every tool, and the one way to call them."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from earmark.errors import NotFound, Refused, explain
from earmark.text.clean import encodable, preview
from earmark_agent.tools.arguments import checked
from earmark_agent.tools.tool import Result, Tool

if TYPE_CHECKING:
    from earmark.memory import Memory

# Modules of this package, each with a sequence named TOOLS.
_MODULES: tuple[str, ...] = ()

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
    try:
        memory.settings.refresh()
        if reason := tool.why_off(memory):
            raise Refused(reason)
        result = tool.run(memory, checked(tool.schema, {} if arguments is None else arguments))
    except Exception as error:
        problem = explain(error)
        result = Result(problem, {"error": problem}, problem, is_error=True)
    return Result(
        _redacted(result.text),
        _redacted(dict(result.structured)),
        preview(_redacted(result.summary), _SUMMARY_LENGTH),
        result.is_error,
    )


def _redacted(value: Any) -> Any:
    from earmark.text.secrets import redact

    if isinstance(value, str):
        return redact(encodable(value))
    if isinstance(value, dict):
        return {key: _redacted(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(inner) for inner in value]
    return value
