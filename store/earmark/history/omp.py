"""oh-my-pi, which writes pi's format in folders of its own."""

from collections.abc import Iterator

from earmark.history import pi
from earmark.history.discovery import find_files, subfolders
from earmark.history.model import OH_MY_PI, Agent, Commands, Conversation, Home, Loading, Transcript
from earmark.system.paths import Paths


class OhMyPiReader(pi.PiReader):
    """It obeys pi's variables too; pi's reader finds what it writes there, and knows its title line."""

    agent = OH_MY_PI

    def discover(self) -> Iterator[Transcript]:
        paths = self._folders.paths
        home = f"{paths.home}/.omp"
        agents = [f"{profile}/agent" for profile in (home, *subfolders(f"{home}/profiles"))]
        for data in self._folders.homes:
            agents += [data, *subfolders(f"{data}/profiles")]
        roots = [f"{agent}/{place}" for agent in agents for place in ("sessions", "archive/sessions")]
        roots.append(f"{paths.pi_agent}/archive/sessions")
        of_pi = {str(paths.pi_agent / "sessions"), *map(str, self._folders.extra)}
        # Down to <project>/<session>/<subagent>, which holds that one's own subagents.
        return find_files((root for root in roots if root not in of_pi), (".jsonl", ".jsonl.gz"), depth=3)

    def subagent_keys(self, key: str) -> list[str]:
        return [found.key for found in find_files([key.removesuffix(".jsonl")], (".jsonl",), depth=1)]

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        # An archived file cannot be opened as it is.
        return ["omp", "--resume", conversation.session if key.endswith(".gz") else key]


def _loading(paths: Paths, home: str, checkout: str) -> Loading:
    of_others = [".claude/CLAUDE.md", ".gemini/GEMINI.md", ".github/copilot-instructions.md"]
    return Loading(
        home=f"{paths.home}/.omp/agent",
        of_user=[["AGENTS.md", "RULES.md"]],
        in_folder=[[".omp/AGENTS.md", ".omp/RULES.md", "AGENTS.md", "CLAUDE.md", *of_others]],
        looks_above=True,
    )


AGENT = Agent(
    name=OH_MY_PI,
    title="oh-my-pi",
    home=Home(default=".local/share/omp", variable="XDG_DATA_HOME", suffix="/omp"),
    reader=OhMyPiReader,
    loading=_loading,
    commands=Commands(".omp", Home(".omp/agent", "PI_CODING_AGENT_DIR"), ["commands", "prompts"]),
    start_command=lambda prompt, file: ["omp", f"@{file}", prompt],
)
