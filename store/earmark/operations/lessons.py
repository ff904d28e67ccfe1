"""The lesson that a recurring mistake teaches. The rule is strict, since a wrong lesson costs more than none."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from earmark.item import Item
from earmark.mistakes import Mistake, calls_in
from earmark.operations.corrections import Correction, Words, correction_in
from earmark.policy import redacted
from earmark.search.mistakes import Failure
from earmark.text.clean import one_line, preview

_LEAST_CONVERSATIONS = 2
_LONGEST_CALL = 100
_LONGEST_WORD = 70
_LONGEST_ERROR = 120
# A longer text, such as a table of commands, names many things without saying anything about them.
_LONGEST_ADVICE = 600
# Their options differ from one system to the next, and never from one project to the next.
_SYSTEM_PROGRAMS = frozenset(
    "awk base64 cat cp cut date df diff du find grep head ls mktemp mv nc ps readlink realpath rg sed sort "  # noqa: SIM905
    "split stat tail tar touch uniq wc xargs gh".split()
)
_ADVICE = {
    "glob": "zsh stops a command at a pattern that matches no file, so a word with *, ? or [ needs quotes.",
    "equals": "zsh takes a word that starts with = for a program's name, so it needs quotes.",
    "folder": "The shell may still be in that folder from an earlier command; a whole path always works.",
}
_PLACE_IN_SHELL = r"^\S+: ?(?:line )?\d+: "
_WARNING = r"\b(?:not|never|no|avoid|fail(?:s|ed)?|instead|without|unsupported|lacks|quoted?|quotes)\b|n't"


class Lesson(NamedTuple):
    mistake: Mistake
    correction: Correction
    # It is about the machine, and so holds in every project.
    is_global: bool
    # The latest first.
    failures: list[Failure]
    # The failure and the command that the text is made from.
    example: Failure
    worked: Item

    @property
    def text(self) -> str:
        """Of the untrusted output it holds only the words that a known form of error matched."""
        correction = self.correction
        changed = correction.lost | correction.gained
        wrong, right = _shown(correction.wrong, changed), _shown(correction.right, changed)
        error = re.sub(_PLACE_IN_SHELL, "", redacted(self.mistake.error))
        error = preview(error, _LONGEST_ERROR).replace('"', "'")
        where = "On this machine, " if self.is_global else ""
        text = f'{where}`{wrong}` failed with "{error}", and `{right}` worked.'
        return f"{text} {_ADVICE.get(self.mistake.cause, '')}".strip()

    @property
    def subject(self) -> list[str]:
        """The words that any text about it would hold."""
        if self.mistake.cause in ("glob", "equals"):
            return ["zsh"]
        return [*self.mistake.program.split(), self.mistake.word]

    def is_said_in(self, text: str) -> bool:
        """Whether a record or an instruction names both the mistake and what to do about it."""
        if len(text) > _LONGEST_ADVICE:
            return False
        lowered, subject = text.lower(), {word.lower() for word in self.subject}
        if not all(word in lowered for word in subject):
            return False
        words = set(re.findall(r"[\w./:@+-]*[\w+]", lowered))
        gained = {word.lower() for word in self.correction.gained}
        names_cure = bool(gained) and gained <= words
        if names_cure and self.mistake.cause == "missing" and re.search(r"\b(?:use|always)\b", lowered):
            return True
        return subject <= words and (names_cure or bool(re.search(_WARNING, lowered)))

    def is_outdated_by(self, command: Item) -> bool:
        """The wrong call has passed since it last failed, as after an installation. A pipe would hide its status."""
        mistake, correction = self.mistake, self.correction
        if mistake.cause not in ("missing", "unknown") or "&&" in correction.wrong + correction.right:
            return False
        if command.status != "ok" or (command.time or 0) <= (self.failures[0].command.time or 0):
            return False
        return any(
            call[0] == mistake.call[0] and set(self.subject) <= set(call)
            for call in calls_in(command.command_line)[-1:]
        )


def count_conversations(failures: Sequence[Failure]) -> int:
    return len({failure.conversation for failure in failures})


def lesson_from(failures: Sequence[Failure]) -> Lesson | None:
    """Of one mistake's failures in all projects. Those elsewhere count only if it is about the machine."""
    if count_conversations(failures) < _LEAST_CONVERSATIONS:
        return None
    by_change: dict[object, list[Lesson]] = defaultdict(list)
    for lesson in _candidates(failures):
        by_change[lesson.correction.lost, lesson.correction.gained].append(lesson)
    ranked = []
    for alike in by_change.values():
        support = count_conversations([lesson.example for lesson in alike])
        shortest = min(alike, key=lambda lesson: len(lesson.text))
        if support >= _LEAST_CONVERSATIONS or not shortest.correction.is_doubtful:
            ranked.append((-support, len(shortest.text), shortest))
    return min(ranked, key=lambda rank: rank[:2])[2] if ranked else None


def _candidates(failures: Sequence[Failure]) -> Iterator[Lesson]:
    own = [failure for failure in failures if failure.is_in_project]
    for failure in failures:
        mistake, failed = failure.mistake, failure.command
        for retry in failure.retries:
            # A look at a script is no way to run it.
            only_looks = retry.details.get("only_looks") and not failed.details.get("only_looks")
            lacks_name = mistake.cause in ("missing", "unknown") and not mistake.word.startswith("-")
            if retry.status != "ok" or (only_looks and lacks_name):
                continue
            if correction := correction_in(retry.command_line, failed.command_line, mistake):
                is_global = _is_about_the_machine(mistake, correction)
                counted = list(failures) if is_global else own
                recurs = count_conversations(counted) >= _LEAST_CONVERSATIONS
                if recurs and (is_global or failure.is_in_project):
                    yield Lesson(mistake, correction, is_global, counted, example=failure, worked=retry)
                break


def _is_about_the_machine(mistake: Mistake, correction: Correction) -> bool:
    if mistake.cause == "missing":
        # A program that runs from a folder, or through another one, belongs to the project.
        is_own = any(word.rpartition("/")[2] == mistake.word for word in correction.right)
        return not (is_own or "/" in correction.right[0] or "/" in mistake.word)
    if mistake.cause == "unknown":
        return mistake.program.split()[0] in _SYSTEM_PROGRAMS
    return mistake.cause not in ("folder", "elsewhere")


def _shown(call: Words, changed: frozenset[str]) -> str:
    """A long call keeps its first word and those that matter."""
    words = [one_line(word).replace("`", "'") for word in call]
    if len(" ".join(words)) > _LONGEST_CALL:
        kept = [
            preview(shown, _LONGEST_WORD) if at == 0 or word in changed or _is_plain(word) else "…"
            for at, (word, shown) in enumerate(zip(call, words, strict=True))
        ]
        words = [re.sub("…(?: …)+", "…", " ".join(kept))]
    return preview(" ".join(words), 2 * _LONGEST_CALL)


def _is_plain(word: str) -> bool:
    return bool(re.fullmatch(r"[\w&:-]{1,12}", word))
