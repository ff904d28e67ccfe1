"""Checks a call against its tool's schema, forgiving the slips that models make when the meaning is plain.

The keywords checked are type, enum, minimum, items, properties and required.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from earmark.errors import Refused
from earmark.text import encodable, preview

_NAMES = {
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a JSON object",
}


def checked(schema: Mapping[str, Any], value: Any, name: str = "") -> Any:
    """The value in the schema's type. Raises Refused, naming the argument but never echoing its value."""
    label = f"`{name}`" if name else "The arguments"
    kind = schema.get("type")
    if kind and (value := _as_type(kind, value)) is None:
        raise Refused(f"{label} must be {_NAMES[kind]}.")
    if "enum" in schema:
        return _chosen(schema["enum"], value, label)
    if "minimum" in schema and value < schema["minimum"]:
        raise Refused(f"{label} must be at least {schema['minimum']:,}.")
    if "items" in schema:
        return [checked(schema["items"], element, f"{name}[{index}]") for index, element in enumerate(value)]
    if "properties" in schema:
        return _checked_fields(schema, value, f"{name}." if name else "")
    return value


def _checked_fields(schema: Mapping[str, Any], given: dict[str, Any], prefix: str) -> dict[str, Any]:
    known = schema["properties"]
    fields = {}
    for name, value in given.items():
        # Some models fill every field, with an empty string where they have nothing to say.
        if value is None or (value == "" and not _is_free_text(known.get(name, {}))):
            continue
        if name not in known:
            # Ignoring it would report success for text that was never stored.
            names = ", ".join(known) or "none"
            raise Refused(f"There is no argument `{prefix}{preview(name, 40)}`; there are: {names}.")
        fields[name] = checked(known[name], value, prefix + name)
    for name in schema.get("required", ()):
        if name not in fields:
            raise Refused(f"`{prefix}{name}` is required.")
    return fields


def _is_free_text(rule: Mapping[str, Any]) -> bool:
    return rule.get("type") == "string" and "enum" not in rule


def _chosen(choices: list[Any], value: Any, label: str) -> Any:
    for choice in choices:
        if str(choice).lower() == re.sub("[ -]", "_", str(value).strip().lower()):
            return choice
    raise Refused(f"{label} must be one of: {', '.join(map(str, choices))}.")


def _as_type(kind: str, value: Any) -> Any:
    """None if the value has no plain reading in that type."""
    if kind == "string":
        return encodable(str(value)) if type(value) in (str, int, float) else None
    # pi wraps a string in a list before we see it, also one that spells a list.
    is_wrapped = kind == "array" and isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)
    if is_wrapped and value[0].startswith('["') and isinstance(inner := _parsed(value[0]), list):
        return inner
    if isinstance(value, str):
        parsed = _parsed(value)
        value = [value] if kind == "array" and not isinstance(parsed, list) else parsed
    if kind == "integer":
        is_whole = type(value) is int or (type(value) is float and value.is_integer())
        return int(value) if is_whole else None
    return value if isinstance(value, {"boolean": bool, "array": list, "object": dict}[kind]) else None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
