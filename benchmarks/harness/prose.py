"""Real technical text: the docstrings and comments of Python's standard library, and its code."""

import ast
import json
import platform
import re
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

# Third-party code, and tables that were made by a program. Not every system ships the tests.
_LEFT_OUT = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings", "pydoc_data"}
_FEWEST_WORDS = 6


def source_files() -> list[Path]:
    root = Path(sysconfig.get_path("stdlib"))
    return sorted(path for path in root.rglob("*.py") if _LEFT_OUT.isdisjoint(path.relative_to(root).parts))


def paragraphs(cache: Path) -> list[str]:
    """Each on one line and unlike any other, in the order of their files."""
    kept = cache / f"prose-{platform.python_version()}.json"
    if not kept.exists():
        found = (" ".join(text.split()) for path in source_files() for text in _paragraphs_of(path))
        worded = (text for text in found if len(re.findall("[A-Za-z]{2,}", text)) >= _FEWEST_WORDS)
        kept.write_text(json.dumps(list(dict.fromkeys(worded))))
    return list(json.loads(kept.read_text()))


def _paragraphs_of(path: Path) -> Iterator[str]:
    try:
        source = path.read_text("utf-8")
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from re.split(r"\n\s*\n", ast.get_docstring(node) or "")
    for comment in re.findall(r"(?m)(?:^ *# .*\n)+", source):
        yield re.sub(r"(?m)^ *# ", "", comment)
