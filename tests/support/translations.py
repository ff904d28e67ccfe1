"""Checks a folder's translations.json against the texts that its code passes to `_` and `later`."""

import ast
import json
import string
from pathlib import Path

from earmark.disk.options import LANGUAGES
from earmark.text.translate import CATALOG_NAME


def translation_problems(folder, also=()):
    """Texts that are missing or unused, or whose placeholders differ. `also` adds texts from elsewhere."""
    catalog = json.loads((Path(folder) / CATALOG_NAME).read_text(encoding="utf-8"))
    used = texts_in(folder) | set(also)
    problems = [f"unused: {text!r}" for text in catalog if text not in used]
    for text in sorted(used):
        translations = catalog.get(text, {})
        missing = [code for code in LANGUAGES if code != "en" and not translations.get(code)]
        if missing:
            problems.append(f"no {', '.join(missing)}: {text!r}")
        problems += [
            f"other placeholders in {code}: {text!r}"
            for code, translation in translations.items()
            if _placeholders(translation) != _placeholders(text)
        ]
    return problems


def texts_in(folder):
    """Subfolders count too, unless they have a catalog of their own."""
    texts = set()
    for path in Path(folder).iterdir():
        if path.is_dir() and not (path / CATALOG_NAME).exists():
            texts |= texts_in(path)
        elif path.suffix == ".py":
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "later"):
                    texts |= _literals(node.args[0])
    return texts


def _literals(node):
    if isinstance(node, ast.IfExp):
        return _literals(node.body) | _literals(node.orelse)
    return {node.value} if isinstance(node, ast.Constant) else set()


def _placeholders(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}
