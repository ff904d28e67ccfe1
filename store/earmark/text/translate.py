"""Translating the interface. The English text is the key, so code stays readable and English costs nothing.

    _("Saved to {name}", name=path.name)

The one catalogue is `translations.json` here: {"Saved to {name}": {"es": "Guardado en {name}", ...}}.
"""

import json
import os
from functools import cache

CATALOGUE = os.path.join(os.path.dirname(__file__), "translations.json")

_language = "en"


def use_language(language: str) -> None:
    """Sets the language of this process's interface. A door calls it at its start."""
    global _language
    _language = language


def _(text: str, /, **values: object) -> str:
    """The text in the interface's language. Users' text belongs in `values`, where braces are safe."""
    translated = in_language(_language, text)
    return translated.format(**values) if values else translated


def later(text: str) -> str:
    """Marks a text in a table for the catalogue; whoever shows it translates it then."""
    return text


def in_language(language: str, text: str) -> str:
    if language == "en":
        return text
    return _catalogue().get(text, {}).get(language, text)


@cache
def _catalogue() -> dict[str, dict[str, str]]:
    with open(CATALOGUE, encoding="utf-8") as file:
        return dict(json.load(file))
