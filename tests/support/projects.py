"""Commands in any folder of the scratch home. Each opens the memory anew."""

from pathlib import Path

from earmark.kinds import KEPT_KINDS
from earmark.memory import Memory
from earmark.search.query import Query
from support.world import git, git_init


def remember(folder, text, **options):
    folder = Path(folder)
    # Another spelling of a folder that is there must not become a second one.
    if folder.name.isascii():
        folder.mkdir(parents=True, exist_ok=True)
    with Memory(folder) as memory:
        return memory.records.remember(text, **options).item


def items(folder, scope="project", *, kinds=KEPT_KINDS, **options):
    with Memory(folder) as memory:
        return memory.search.find(Query("", scope, tuple(kinds), limit=10_000, **options)).items


def texts(folder, scope="project", **options):
    return sorted(item.text for item in items(folder, scope, **options))


def briefing(folder):
    """What a model is told at the start of a session there."""
    with Memory(folder) as memory:
        return memory.context.briefing({}).text


def doctor(folder, *, fix=False):
    """The messages that are still worth saying at the end."""
    with Memory(folder) as memory:
        findings, _ = memory.doctor.check(fix=fix)
    return [finding.message for _, finding in findings if finding.level != "ok"]


def rename(folder):
    return folder.rename(folder.with_name("renamed"))


def add_submodule(project, place, *, is_absorbed=True):
    """Unless `is_absorbed`, its git folder lies inside it. It may be a repository already."""
    module = project / place
    if not (module / ".git").exists():
        git_init(module)
    git(project, "submodule", "-q", "add", f"./{place}", place)
    if is_absorbed:
        git(project, "submodule", "-q", "absorbgitdirs")
    return module


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
