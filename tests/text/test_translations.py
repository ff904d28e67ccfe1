"""The catalogue against the texts that the code passes to `_` and `later`."""

import ast
import json
import string
from pathlib import Path

from earmark.options import LANGUAGES
from earmark.text.translate import CATALOGUE, _, use_language
from support.world import REPOSITORY

TRANSLATIONS = json.loads(Path(CATALOGUE).read_text(encoding="utf-8"))


def texts_in_the_code():
    texts = set()
    for package in ("store", "tui", "agent", "cli"):
        for path in (REPOSITORY / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "later"):
                    texts |= literals(node.args[0])
    return texts


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) | literals(node.orelse)
    return {node.value} if isinstance(node, ast.Constant) else set()


def placeholders(text):
    return {name for _text, name, _format, _conversion in string.Formatter().parse(text) if name}


def test_the_catalogue_holds_exactly_the_texts_that_the_code_uses():
    assert set(TRANSLATIONS) == texts_in_the_code()


def test_every_text_is_in_every_language_with_the_same_placeholders():
    for text, translations in TRANSLATIONS.items():
        assert {code for code, words in translations.items() if words} == set(LANGUAGES) - {"en"}, text
        for code, translation in translations.items():
            assert placeholders(translation) == placeholders(text), (code, text)


def test_braces_in_a_value_stay_text():
    use_language("es")
    assert _("Created {path}.", path="{0}") == "Se creó {0}."
