"""Getting an agent, and running a command beside it with no network, no variables and a scratch home."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

_TESTS = Path(__file__).resolve().parents[1]
# Node 22, Bun and pi, and below `agents` the others. git ignores it.
_TOOLS = _TESTS.parent / ".tools"
_CPU = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
# With process ids of its own, all that the command started ends with it.
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
_WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def installed_program(agent):
    """None of the package's own scripts is run, since they would run outside the namespace."""
    folder = _TOOLS
    if agent.packages:
        folder = _TOOLS / f"agents/{agent.name}-{agent.version}"
        if not (folder / "installed").exists():
            print(f"Installing {agent.title} {agent.version} into {folder} ...", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
            pinned = [f"{package}@{agent.version}" for package in agent.packages]
            subprocess.run(
                ["npm", "install", "--prefix", folder, *options, *pinned], stdout=sys.stderr, check=True
            )
            (folder / "installed").touch()
    return folder / "node_modules" / agent.program.format(cpu=_CPU)


def _compiled_pi(source, folder):
    """As pi's own `build:binary` script makes it, with the files that it looks for beside itself."""
    package = source.parents[2]
    shutil.copytree(package / "dist/modes/interactive/theme", folder / "theme")
    shutil.copy(package / "package.json", folder)
    options = [
        "--no-compile-autoload-bunfig",
        "--no-compile-autoload-dotenv",
        "--compile-autoload-package-json",
    ]
    command = [_TOOLS / "node_modules/.bin/bun", "build", "--compile", *options, source, "--outfile", "pi"]
    subprocess.run(
        [*_UNSHARE, *command], cwd=folder, env={"PATH": _SYSTEM_PATH}, stdout=sys.stderr, check=True
    )
    return folder / "pi"


def make_home(agent, home):
    """With the agent on its PATH, the user's own settings and a project."""
    (home / "bin").mkdir(parents=True)
    program = installed_program(agent)
    if agent.is_compiled:
        program = _compiled_pi(program, home / "compiled")
    (home / "bin" / agent.name).symlink_to(program)
    for tool in ("node", "bun"):
        (home / "bin" / tool).symlink_to(_TOOLS / "node_modules/.bin" / tool)
    for name, content in agent.files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content)
    (home / "app").mkdir()
    (home / "tmp").mkdir()


def run_inside(agent, home, command):
    variables = {
        "HOME": str(home),
        "TMPDIR": f"{home}/tmp",
        "PATH": f"{home}/bin:{Path(sys.executable).parent}:{_SYSTEM_PATH}",
        "PYTHONPATH": str(_TESTS),
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "SHELL": "/bin/bash",
        **agent.variables,
    }
    return subprocess.run([*_UNSHARE, *_WITH_LOOPBACK, *command], cwd=home / "app", env=variables)
