"""`Instructions`: what a person can ask of the instruction files."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from earmark import policy
from earmark.backend import Backend
from earmark.errors import Refused
from earmark.history.agents import agent_named, loadings
from earmark.item import Item
from earmark.operations.instructions import promoting
from earmark.operations.instructions.failing_orders import failing_orders
from earmark.operations.instructions.gone_paths import gone_paths
from earmark.operations.instructions.mentions import mentions_in
from earmark.operations.instructions.problem import Problem
from earmark.operations.instructions.promoting import Promotion
from earmark.search.scopes import Scopes
from earmark.stores.instructions.finder import MAX_BYTES, Finder, names_in_folders
from earmark.stores.instructions.survey import Surveyed, is_said_in, sentences_at_start, survey
from earmark.system.files import read_file
from earmark.system.paths import is_within
from earmark.text.clean import preview
from earmark.text.translate import _

_MOST_QUOTED = 300
_MARKDOWN = (".md", ".mdc", ".markdown", ".txt")
# Below an agent's home, for any project.
_MEMORY_FOLDER = r"^/(?:[^/]+/[^/]+/memory|memories|agent-memory)/"


class InstructionFile(NamedTuple):
    path: str
    # user, above, project, subfolder, rules, or memory for what an agent writes itself.
    origin: str
    # All that would load it, installed or not.
    agents: Sequence[str]
    problems: Sequence[Problem]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"problems": [problem.to_json() for problem in self.problems]}


class Instructions:
    """It sees the folders as they are when it is made."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._checkout = backend.project.checkout
        self._loadings = loadings(backend.paths, self._checkout)
        subfolders = Scopes(backend).in_checkout_holding(names_in_folders(self._loadings.values()))
        self._finder = self._finder_at(backend.cwd)
        self._files = survey(self._finder, self._loadings, subfolders)
        self._installed = list(filter(self._is_installed, self._loadings))

    def _is_installed(self, agent: str) -> bool:
        paths = self._backend.paths
        if os.path.isdir(self._loadings[agent].home) or os.path.isdir(agent_named(agent).home.in_use(paths)):
            return True
        return shutil.which(agent, path=paths.environ.get("PATH", "")) is not None

    def files(self) -> list[InstructionFile]:
        problems = self.problems()
        return [
            InstructionFile(
                path=file.path,
                origin=file.origin,
                agents=list(file.loaded_by),
                problems=[problem for problem in problems if problem.path == file.path],
            )
            for file in self._files
        ]

    def remarks(self) -> list[str]:
        """Why there may be more files than are listed."""
        return [
            f"{path} leads out of the project, to {real}, which is read only after `earmark trust`."
            for path, real in self._finder.not_followed.items()
            if all(file.real != real for file in self._files)
        ]

    def problems(self) -> list[Problem]:
        """Only those that are certain."""
        mentions = [mention for file in self._files for mention in mentions_in(file)]
        orders = (mention for mention in mentions if mention.file.loaded_by)
        found = [*failing_orders(self._backend, orders), *self._unloaded(), *self._cut_off()]
        if self._backend.project.repository:
            found += gone_paths(self._checkout, mentions)
        return [each._replace(quoted=preview(policy.redacted(each.quoted), _MOST_QUOTED)) for each in found]

    def _unloaded(self) -> Iterator[Problem]:
        """The user's files and rules are meant for one agent, and a subfolder's for those that start there."""
        has = {agent: sentences_at_start(self._files, agent) for agent in self._installed}
        for file in self._files:
            others = (agent for agent in self._installed if agent not in file.loaded_by)
            lacking = [agent for agent in others if not file.sentences() <= has[agent]]
            if lacking and file.origin == "project":
                text = f"It is not loaded by {_titles(lacking)}."
                yield Problem(kind="not loaded", path=file.path, line=None, text=text, agents=tuple(lacking))

    def _cut_off(self) -> Iterator[Problem]:
        for file in self._files:
            for agent, line in file.cuts.items():
                if agent in self._installed:
                    text = f"{_titles([agent])} cuts it off at line {line}."
                    yield Problem(kind="cut off", path=file.path, line=line, text=text, agents=(agent,))

    # Promoting

    def plan(self, item: Item, to: str | None = None) -> Promotion:
        """What `promote` would write, or a refusal. `to` is a path from the working directory."""
        text = promoting.promoted_text(item)
        path = self._usual_target(item) if to is None else self._named_target(to)
        real = Path(os.path.realpath(path))
        if real.is_dir():
            raise Refused(f"{path} is a folder. Name a file, such as {path / 'AGENTS.md'}.")
        before = read_file(real, MAX_BYTES)
        self._refuse_target(path, real, before)
        if any(file.real == str(real) and is_said_in(file.sentences(), text) for file in self._files):
            raise Refused(f"{path} says that already, so nothing was written.")
        after, line = promoting.appended(before, text)
        if before is None and (displaced := self._displaced(real, after)):
            after, line = promoting.appended(
                before, text, [os.path.relpath(each, real.parent) for each in displaced]
            )
            if displaced := self._displaced(real, after):
                lost, agents = next(iter(displaced.items()))
                raise Refused(
                    f"With {path}, {_titles(agents)} would stop loading {lost}. Promote it to that file."
                )
        return self._with_readers(Promotion(path=path, real=real, before=before, after=after, line=line))

    def promote(self, promotion: Promotion) -> None:
        """Raises Conflict if the file has changed since the plan. It can be undone."""
        promoting.write(self._backend, promotion)

    def _usual_target(self, item: Item) -> Path:
        """The top folder's file with the widest reach, or else a new one. A global record stays out of a project."""
        if item.is_global:
            return self._users_file()
        if self._backend.home_of(item).project.root != self._backend.project.root:
            raise Refused(
                f"{item.short_id} belongs to {item.cwd}. Promote it there, or name a file with --to."
            )
        own = [file for file in self._loaded_directly("project") if not file.path.endswith(".local.md")]
        at_top = [file for file in own if Path(file.path).parent == self._checkout]
        return Path(max(at_top or own, key=self._reach).path) if own else self._checkout / "AGENTS.md"

    def _users_file(self) -> Path:
        homes = {loading.home for loading in self._loadings.values()}
        # Rules lie further down, and may be tied to paths.
        files = [file for file in self._loaded_directly("user") if os.path.dirname(file.path) in homes]
        if not files:
            raise Refused(
                "This holds in all projects, and you have no instruction file for all of them. "
                "Once it is stored, `earmark promote ID --to ~/.claude/CLAUDE.md` starts one, for example."
            )
        return Path(max(files, key=self._reach).path)

    def _loaded_directly(self, origin: str) -> list[Surveyed]:
        files = (file for file in self._files if file.origin == origin)
        return [file for file in files if any(not found.is_import for found in file.loaded_by.values())]

    def _reach(self, file: Surveyed) -> tuple[int, int]:
        """How many installed agents load it whole, and how many of all."""
        readers = file.loaded_by.keys() - file.cuts.keys()
        return len(readers.intersection(self._installed)), len(readers)

    def _named_target(self, to: str) -> Path:
        return self._backend.paths.expand(to if to.startswith("~") else str(self._backend.cwd / to))

    def _refuse_target(self, path: Path, real: Path, content: bytes | None) -> None:
        top = str(self._checkout)
        leads_out = is_within(str(path), top) and not is_within(str(real), top)
        if leads_out and not self._backend.policy.may_leave_project():
            raise Refused(
                f"{path} is a link out of the project, to {real}, and may have come with a clone. "
                "Name that file with --to, or run `earmark trust`."
            )
        for name, loading in self._loadings.items():
            below_home = str(real).removeprefix(os.path.realpath(loading.home))
            if loading.memory and below_home != str(real) and re.search(_MEMORY_FOLDER, below_home):
                raise Refused(
                    f"{path} is written by the agent itself, {_titles([name])}, which may overwrite the line. "
                    "Name another file with --to."
                )
        is_known = any(file.real == str(real) for file in self._files)
        if real.suffix.lower() not in _MARKDOWN and (real.suffix or not is_known):
            raise Refused(f"{real} is no Markdown file. Name one that `earmark instructions` lists.")
        promoting.refuse_marked_as_generated(real, content)
        if content is not None and not (os.access(real, os.W_OK) and real.stat().st_mode & 0o222):
            raise Refused(f"{path} is read-only. Make it writable, or name another file with --to.")

    def _displaced(self, real: Path, content: bytes) -> dict[str, list[str]]:
        """The files that a new one would keep agents from loading, with those agents."""
        cwd = real.parent if real.is_relative_to(self._checkout) else self._backend.cwd
        before, after = self._survey_at(cwd, {}), self._survey_at(cwd, {str(real): content})
        lost: dict[str, list[str]] = {}
        for path, file in before.items():
            for agent in file.loaded_by:
                if path not in after or agent not in after[path].loaded_by:
                    lost.setdefault(path, []).append(agent)
        return lost

    def _with_readers(self, promotion: Promotion) -> Promotion:
        real = str(promotion.real)
        folders = [str(folder) for folder in promotion.real.parents if folder.is_relative_to(self._checkout)]
        file = self._survey_at(self._backend.cwd, {real: promotion.after}, folders).get(real)
        if file is None or not file.loaded_by:
            return promotion._replace(warnings=[_("No agent loads this file.")])
        promoting.refuse_output_of_rules(promotion.real, self._checkout)
        last_line = file.passages[-1].last_line if file.passages else promotion.line
        cuts = {agent: line for agent, line in file.cuts.items() if line <= last_line}
        warnings = [
            _(
                "{agent} cuts this file off at line {line}, and so will not see it.",
                agent=_titles([agent]),
                line=line,
            )
            for agent, line in cuts.items()
        ]
        others = [name for name in self._installed if name not in file.loaded_by]
        if others and file.origin != "user":
            warnings.append(_("This file is not loaded by {agents}.", agents=_titles(others)))
        agents = [agent_named(name).title for name in file.loaded_by if name not in cuts]
        return promotion._replace(agents=agents, warnings=warnings)

    def _survey_at(
        self, cwd: Path, planned: Mapping[str, bytes], subfolders: Sequence[str] = ()
    ) -> dict[str, Surveyed]:
        """By real path."""
        return {file.real: file for file in survey(self._finder_at(cwd, planned), self._loadings, subfolders)}

    def _finder_at(self, cwd: Path, planned: Mapping[str, bytes] | None = None) -> Finder:
        backend = self._backend
        return Finder(backend.paths, backend.project, cwd, backend.policy, planned)


def _titles(agents: Sequence[str]) -> str:
    return ", ".join(agent_named(name).title for name in agents)
