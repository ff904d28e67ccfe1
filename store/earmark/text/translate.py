"""Translating the interface. The English text is the key, so code stays readable and English costs nothing.

    _ = Translations(__file__)
    _("Saved to {name}", name=path.name)

The catalog is `translations.json` beside that file: {"Saved to {name}": {"es": "Guardado en {name}", ...}}.
"""

import json
import os

CATALOG_NAME = "translations.json"

_language = "en"


def use_language(language: str) -> None:
    """Sets the language of this process's interface. A door calls it at its start."""
    global _language
    _language = language


def later(text: str) -> str:
    """Marks a text in a table for the catalog; whoever shows it translates it then."""
    return text


class Translations:
    def __init__(self, beside: str) -> None:
        self._path = os.path.join(os.path.dirname(beside), CATALOG_NAME)
        self._catalog: dict[str, dict[str, str]] | None = None

    def __call__(self, text: str, /, **values: object) -> str:
        """The text in the interface's language. Users' text belongs in `values`, where braces are safe."""
        translated = self.into(_language, text)
        return translated.format(**values) if values else translated

    def into(self, language: str, text: str) -> str:
        if language == "en":
            return text
        if self._catalog is None:
            with open(self._path, encoding="utf-8") as file:
                self._catalog = json.load(file)
        return self._catalog.get(text, {}).get(language, text)
