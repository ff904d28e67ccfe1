"""Fenced blocks of code in Markdown."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_FENCE = r"(\s*(?:[-*+] +|\d+[.)] +)?)(`{3,}(?=[^`]*$)|~{3,})\s*([^\s`]*)"


class CodeBlock(NamedTuple):
    language: str
    # Its lines, without the fences.
    start: int
    end: int
    fence: str = "```"


def code_blocks(lines: Sequence[str]) -> list[CodeBlock]:
    """One that is never closed runs to the end."""
    blocks = []
    fence, language, start = "", "", 0
    for number, line in enumerate(lines):
        if "```" not in line and "~~~" not in line:
            continue
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                blocks.append(CodeBlock(language, start, number, fence))
                fence = ""
        elif opening := re.match(_FENCE, line):
            fence, language, start = opening[2], opening[3], number + 1
    return [*blocks, CodeBlock(language, start, len(lines), fence)] if fence else blocks


def fenced(code: str, language: str = "") -> str:
    """In a fence that is longer than any of its own."""
    fence = max(["``", *re.findall("`{3,}", code)], key=len) + "`"
    return f"{fence}{language}\n{code}\n{fence}"


def with_fence_closed(text: str) -> str:
    """So that what follows the text is not read as code."""
    lines = text.split("\n")
    blocks = code_blocks(lines)
    return f"{text}\n{blocks[-1].fence}" if blocks and blocks[-1].end == len(lines) else text
