"""What needs a look: recurring mistakes, doubtful records and the problems of instruction files.

It is worked out anew at each reading and only for a person. All that is stored is which ids were decided.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from earmark import undo
from earmark.backend import Backend
from earmark.errors import NotFound, Refused
from earmark.item import Item, derived_id
from earmark.kinds import PROMOTED_KINDS
from earmark.mistakes import mistake_key
from earmark.operations.instructions.front import Instructions
from earmark.operations.instructions.problem import Problem
from earmark.operations.instructions.promoting import Promotion
from earmark.operations.lessons import Lesson, count_conversations, lesson_from
from earmark.operations.records import Records
from earmark.search.mistakes import Failure
from earmark.search.query import Query
from earmark.text.clean import preview
from earmark.text.grammar import Statement, read_statement

_ADVISING_KINDS = (*PROMOTED_KINDS, "instruction")
_MOST_READ = 300
# A query has a limit, which a long path would pass.
_SUBJECT_CHARACTERS = 120

Decision = Literal["accepted", "rejected"]


class Suggestion(NamedTuple):
    id: str
    kind: Literal["mistake", "stale", "conflict", "instruction"]
    # Of a mistake, exactly what is stored. Of a record, its text. Of a file, what is wrong with it.
    text: str
    # In how many conversations it happened, and when it last did.
    sessions: int = 0
    time: int | None = None
    lesson: Lesson | None = None
    # The record in doubt.
    record: Item | None = None
    # The newer one that conflicts with it.
    newer: Item | None = None
    # Of an instruction file. With a lesson, it is the line that leads to the mistake.
    problem: Problem | None = None

    @property
    def is_global(self) -> bool:
        return self.lesson is not None and self.lesson.is_global


class Learned(NamedTuple):
    """An accepted lesson, with the conversations in which its mistake was made."""

    record: Item
    before: int
    since: int


class Inbox:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def suggestions(self) -> list[Suggestion]:
        """The commonest mistakes first."""
        decided = self._decided("accepted") | self._decided("rejected")
        problems, lessons = Instructions(self._backend).problems(), self._lessons()
        behind = {key: _line_behind(lesson, problems) for key, lesson in lessons.items()}
        found = [
            _of_lesson(lesson, behind[key]) for key, lesson in lessons.items() if self._is_needed(lesson)
        ]
        found.sort(key=lambda suggestion: (-suggestion.sessions, suggestion.id))
        found += self._in_doubt()
        # A line is decided with the mistake that it leads to.
        raised = {*decided, *(suggestion.id for suggestion in found)}
        covered = [problem for key, problem in behind.items() if _id_of(key) in raised]
        found += (self._of_problem(problem) for problem in problems if problem not in covered)
        return [suggestion for suggestion in found if suggestion.id not in decided]

    def named(self, id_or_prefix: str) -> Suggestion:
        wanted = id_or_prefix.strip().lower()
        found = [each for each in self.suggestions() if len(wanted) > 2 and each.id.startswith(wanted)]
        if not found:
            raise NotFound(
                f"Nothing in the inbox has the id {preview(wanted, 60)!r}. `earmark inbox` lists what waits there."
            )
        if len(found) > 1:
            raise Refused(f"Several ids in the inbox start with {wanted!r}. Give more of it.")
        return found[0]

    def learned(self) -> list[Learned]:
        """Of the mistakes that were made in this project. A global one counts in all."""
        accepted, found = self._decided("accepted"), []
        for key, failures in self._backend.search.transcripts.mistakes().items():
            if record := self._backend.record_with_key(key):
                counted = [failure for failure in failures if failure.is_in_project or record.is_global]
                found.append(_learned(record, counted, accepted.get(_id_of(key), record.time or 0)))
        return sorted(found, key=lambda each: -each.before)

    def accept(self, suggestion: Suggestion, written: str | None = None) -> Item:
        """Stores a lesson, as the person has `written` it if they have.

        Confirms a stale record, and moves the older of two that conflict to the trash.
        """
        records = Records(self._backend)
        if suggestion.record and suggestion.newer:
            reason = f"outdated by {suggestion.newer.short_id}"
            self._backend.store_of(suggestion.record).forget(suggestion.record, reason)
            self._backend.drop_vector(suggestion.record)
            return suggestion.newer
        if suggestion.record:
            return records.confirm(suggestion.record)
        if suggestion.lesson is None:
            raise Refused(
                "Only a change of the file mends this. Edit it, or reject this if it is as you want it."
            )
        said = Statement(suggestion.text) if written is None else read_statement(written)
        key = said.key or suggestion.lesson.mistake.key
        # The files that the person has added are this project's.
        is_global = suggestion.is_global and not said.files
        stored = records.remember(
            said.text, kind="lesson", key=key, files=said.files or (), is_global=is_global
        ).item
        # A lesson that is deleted or purged later must not be offered again.
        self._decide("accepted", suggestion)
        return stored

    def plan(self, suggestion: Suggestion) -> Promotion:
        """What `promote` would write into an instruction file. Nothing is stored yet."""
        if suggestion.kind == "instruction":
            raise Refused("This is about an instruction file, and has no text to write into one.")
        details = {"global": True} if suggestion.is_global else {}
        draft = Item(suggestion.id, "lesson", suggestion.text, details=details)
        return Instructions(self._backend).plan(suggestion.newer or suggestion.record or draft)

    def promote(self, suggestion: Suggestion, promotion: Promotion) -> Item:
        """It is accepted too, so that its mistake goes on being counted."""
        Instructions(self._backend).promote(promotion)
        return self.accept(suggestion)

    def reject(self, suggestion: Suggestion) -> None:
        if suggestion.record and suggestion.newer:
            # Kept with the record, so that it loses its mark too.
            facts = self._backend.home_of(suggestion.record).workspace.facts
            facts.keep_beside(suggestion.record, suggestion.newer.id)
        else:
            self._decide("rejected", suggestion)

    def _lessons(self) -> dict[str, Lesson]:
        mistakes = self._backend.search.transcripts.mistakes()
        return {key: lesson for key, failures in mistakes.items() if (lesson := lesson_from(failures))}

    def _is_needed(self, lesson: Lesson) -> bool:
        """Not if it is stored, or is said in other words, or the wrong call works by now."""
        if self._backend.record_with_key(lesson.mistake.key):
            return False
        if any(lesson.is_said_in(item.text) for item in self._about(lesson, _ADVISING_KINDS)):
            return False
        return not any(map(lesson.is_outdated_by, self._about(lesson, ("command",))))

    def _about(self, lesson: Lesson, kinds: tuple[str, ...]) -> list[Item]:
        """This project's items that hold the words of its subject, none of which may be read as syntax."""
        words = re.findall(r"[^\W_]{2,}", " ".join(lesson.subject)[:_SUBJECT_CHARACTERS])
        return self._backend.find(Query(" ".join(words), "project", kinds, limit=_MOST_READ)).items

    def _of_problem(self, problem: Problem) -> Suggestion:
        # Its id outlasts a move of the line, and holds in every worktree.
        file = os.path.relpath(problem.path, self._backend.project.checkout)
        about = problem.agents or (problem.subject, problem.quoted)
        return Suggestion(
            id=derived_id(problem.kind, file, *about),
            kind="instruction",
            text=f"{problem.path if file.startswith('..') else file}: {problem.text}",
            sessions=problem.conversations,
            time=problem.time,
            problem=problem,
        )

    def _in_doubt(self) -> Iterator[Suggestion]:
        for home in self._backend.record_homes():
            for record in home.workspace.in_doubt():
                newer = home.table.get(record.details.get("outdated_by", ""))
                kind: Literal["conflict", "stale"] = "conflict" if newer else "stale"
                yield Suggestion(
                    # Once it is restated or confirmed, its next staleness is another matter.
                    id=derived_id(kind, record.id, record.time),
                    kind=kind,
                    text=record.text,
                    time=record.time,
                    record=record,
                    newer=home.table.item(newer) if newer else None,
                )

    def _decided(self, decision: Decision) -> dict[str, int]:
        """The ids that are decided for this project, each with the time of that."""
        places = {"", *self._names_of_project()}
        decided = {}
        for mark, time in self._backend.personal.hidden(decision).items():
            id_, _, place = mark.partition(" ")
            if place in places:
                decided[id_] = time
        return decided

    def _decide(self, decision: Decision, suggestion: Suggestion) -> None:
        marks = [suggestion.id]
        if not suggestion.is_global:
            marks = [f"{suggestion.id} {name}" for name in self._names_of_project()]
        self._backend.personal.hide(decision, *marks)
        undo.note(partial(self._backend.personal.unhide, decision, *marks))

    def _names_of_project(self) -> list[str]:
        """One outlasts a rename of its folder, and the other a new clone in its place."""
        project = self._backend.project
        return [derived_id(name) for name in (project.lasting_mark(), project.root) if name]


def _id_of(key: str) -> str:
    return derived_id("inbox", key)


def _of_lesson(lesson: Lesson, problem: Problem | None) -> Suggestion:
    return Suggestion(
        id=_id_of(lesson.mistake.key),
        kind="mistake",
        text=lesson.text,
        sessions=count_conversations(lesson.failures),
        time=lesson.failures[0].command.time,
        lesson=lesson,
        problem=problem,
    )


def _line_behind(lesson: Lesson, problems: Sequence[Problem]) -> Problem | None:
    command = lesson.example.command.command_line
    failing = (
        problem for problem in problems if mistake_key(command, problem.error or "") == lesson.mistake.key
    )
    return max(failing, key=lambda problem: problem.conversations, default=None)


def _learned(record: Item, failures: Sequence[Failure], accepted: int) -> Learned:
    before = [failure for failure in failures if (failure.command.time or 0) <= accepted]
    since = [failure for failure in failures if (failure.command.time or 0) > accepted]
    return Learned(record, before=count_conversations(before), since=count_conversations(since))
