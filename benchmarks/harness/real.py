"""Published histories of real projects, laid out in a home as their agents would have left them.

Four projects keep their sessions on the branch `entire/checkpoints/v1`, and pi has two among its test files.
They are other people's conversations: nothing of them belongs in this repository.
"""

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.home import Home

_BRANCH = "entire/checkpoints/v1"
# Rules were tuned on these projects' histories. The others are held out.
TUNED_ON = ("context-evaluator", "git-sync")
_PI_FIXTURES = "packages/coding-agent/test/fixtures"
_PI_SESSIONS = ("before-compaction.jsonl", "large-session.jsonl")
# Entire's name for each agent that earmark reads.
_AGENTS = {"Claude Code": "claude", "Codex": "codex", "Copilot CLI": "copilot"}


class Session(NamedTuple):
    agent: str
    id: str
    content: bytes


class RealHistory(Home):
    """`projects` has a checkout of each clone, in which its sessions took place."""

    def __init__(self, path: Path, clones: Sequence[Path]) -> None:
        super().__init__(path)
        self.projects = {clone: path / "work" / _name_of(clone) for clone in clones}
        for clone, project in self.projects.items():
            if not project.exists():
                self._lay_out(clone, project)

    def _lay_out(self, clone: Path, project: Path) -> None:
        for session in sessions_in(clone):
            target = self._place(session, project)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(_moved_to(project, session.content))
        git(self.path, "clone", "--quiet", "--shared", "--no-checkout", str(clone), str(project))
        # A clone may lack its largest files.
        subprocess.run(["git", "-C", str(project), "checkout", "--quiet", "--force"], capture_output=True)

    def _place(self, session: Session, project: Path) -> Path:
        folder = re.sub("[^A-Za-z0-9]", "-", str(project))
        if session.agent == "claude":
            return self.path / ".claude/projects" / folder / f"{session.id}.jsonl"
        if session.agent == "codex":
            return (
                self.path / ".codex/sessions/2026/01/01" / f"rollout-2026-01-01T00-00-00-{session.id}.jsonl"
            )
        if session.agent == "copilot":
            return self.path / ".copilot/session-state" / session.id / "events.jsonl"
        return self.paths.pi_agent / "sessions" / f"-{folder}--" / f"{session.id}.jsonl"


def sessions_in(clone: Path) -> Iterator[Session]:
    """A session recurs in many checkpoints; its largest copy stands for it."""
    branch = _checkpoint_branch(clone)
    if branch is None:
        for name in _PI_SESSIONS:
            yield Session(
                "pi", name.removesuffix(".jsonl"), git(clone, "show", f"HEAD:{_PI_FIXTURES}/{name}")
            )
        return
    largest: dict[tuple[str, str], tuple[int, str]] = {}
    for line in git(clone, "ls-tree", "-r", "-l", branch).decode().splitlines():
        _, _, blob, size, path = line.split(maxsplit=4)
        if not path.endswith("/full.jsonl") or not size.isdecimal():
            continue
        about = json.loads(git(clone, "show", f"{branch}:{path.removesuffix('full.jsonl')}metadata.json"))
        if agent := _AGENTS.get(about.get("agent")):
            key = agent, about["session_id"]
            largest[key] = max(largest.get(key, (0, "")), (int(size), blob))
    for (agent, session), (_, blob) in largest.items():
        yield Session(agent, session, git(clone, "cat-file", "blob", blob))


def sessions_by_checkpoint(clone: Path) -> dict[str, set[str]]:
    """A commit of the code names its checkpoint in a trailer."""
    sessions: dict[str, set[str]] = {}
    if branch := _checkpoint_branch(clone):
        found = git(clone, "grep", '"session_id"', branch, "--", "*/metadata.json").decode()
        for first, rest, session in re.findall(r':(\w\w)/(\w+)/.*"session_id": ?"([^"]+)"', found):
            sessions.setdefault(first + rest, set()).add(session)
    return sessions


def _checkpoint_branch(clone: Path) -> str | None:
    refs = git(clone, "for-each-ref", "--format=%(refname)").decode().split()
    return next((ref for ref in refs if ref.endswith(_BRANCH)), None)


def _moved_to(project: Path, content: bytes) -> bytes:
    """Replaces the author's checkout, which is taken to be the session's first directory."""
    found = re.search(rb'"cwd": ?"([^"]+)"', content)
    if found is None:
        return content
    theirs, ours = re.escape(found[1]), str(project).encode()
    # Below a Windows checkout, the separators change too.
    below = rb"((?:\\\\[\w.-]+)*)" if b"\\" in found[1] else b"()"
    return re.sub(theirs + below, lambda match: ours + match[1].replace(b"\\\\", b"/"), content)


def _name_of(clone: Path) -> str:
    """The project's, from a clone at `NAME`, `NAME.git`, `NAME/.git` or `OWNER+NAME/repo`."""
    name = clone.parent.name if clone.name in ("repo", ".git") else clone.name
    return re.sub(r".*\+|\.git$", "", name)


def git(folder: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", str(folder), *arguments], check=True, capture_output=True).stdout
