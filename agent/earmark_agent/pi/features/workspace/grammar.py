"""A slash command as a table of forms, which gives its parsing, its help and its completion."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from earmark.errors import Refused
from earmark.text import preview
from earmark_agent.pi.commands import Completion

if TYPE_CHECKING:
    from earmark.item import Item

_MAX_COMPLETIONS = 30

# What may stand in one place: fixed words, or a function that gives the items whose ids may.
Choices = Sequence[str] | Callable[[], Iterable["Item"]]


class Form(NamedTuple):
    # Such as `block <id> <reason...>`: a fixed word or none, then <required> and [optional] arguments.
    # The last one takes the rest of the line if it ends in dots.
    usage: str
    meaning: str
    # Gets the arguments that were given, as text.
    run: Callable[..., str]
    # For each argument in turn.
    choices: Sequence[Choices] = ()

    @property
    def word(self) -> str:
        first = self.usage.partition(" ")[0]
        return "" if first[:1] in "<[" else first

    @property
    def places(self) -> list[str]:
        return self.usage.removeprefix(self.word).split()


def run(name: str, forms: Sequence[Form], text: str) -> str:
    if text == "help" and all(form.word != "help" for form in forms):
        return usage(name, forms)
    form, rest = _form_of(forms, text)
    if form is None or (rest and not form.usage):
        raise Refused(f"/{name} has no {preview(text.split()[0], 40)!r}. Usage:\n{usage(name, forms)}")
    places = form.places
    given = rest.split(None, len(places) - 1) if "..." in form.usage else rest.split()
    required = sum(place.startswith("<") for place in places)
    if not required <= len(given) <= len(places):
        raise Refused(f"Usage:\n{usage(name, [form] if form.word else forms)}")
    return form.run(*given)


def usage(name: str, forms: Sequence[Form]) -> str:
    spelt = [f"/{name} {form.usage.replace('...', '')}".strip() for form in forms]
    return "\n".join(f"{call:<41}  {form.meaning}" for call, form in zip(spelt, forms, strict=True))


def complete(forms: Sequence[Form], text: str) -> list[Completion]:
    partial = "" if text[-1:].isspace() else "".join(text.split()[-1:])
    typed = text[: len(text) - len(partial)]
    found = [] if typed.strip() else [Completion(form.word, form.meaning) for form in forms if form.word]
    form, rest = _form_of(forms, typed.strip())
    if form and len(rest.split()) < len(form.choices):
        found += _offers(form.choices[len(rest.split())], partial)
    fitting = [Completion(typed + value, meaning) for value, meaning in found if value.startswith(partial)]
    return fitting[:_MAX_COMPLETIONS]


def _offers(choices: Choices, partial: str) -> list[Completion]:
    if not callable(choices):
        return [Completion(word) for word in choices]
    return [
        Completion(
            item.short_id, f"{item.kind}: {preview(item.text[:400] or item.details.get('relation', ''), 80)}"
        )
        for item in choices()
        if item.short_id.startswith(partial)
    ]


def _form_of(forms: Sequence[Form], text: str) -> tuple[Form | None, str]:
    """The form that the first word names, else the one without a word; and the text that is left for it."""
    first, rest = [*text.split(None, 1), "", ""][:2]
    plain = next((form for form in forms if not form.word), None)
    # Where free text may stand, only the exact word is taken: "Delete old logs daily" is a decision.
    word = first if plain and "..." in plain.usage else first.lower()
    named = next((form for form in forms if form.word and form.word == word), None)
    return (named, rest) if named else (plain, text)
