"""Running earmark and git as a user would, inside the scratch home."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
# Node 22, pi and proper-lockfile, which scripts/test installs.
NODE_MODULES = REPOSITORY / ".tools/node_modules"
EARMARK = str(Path(sys.executable).parent / "earmark")
IN_CI = bool(os.environ.get("CI"))
ANY_BYTES_IN_NAMES = pytest.mark.skipif(
    sys.platform == "darwin", reason="macOS takes only UTF-8 in file names"
)


def home_variables(home):
    """They make a folder the home, with earmark's folders where they are on Linux."""
    if sys.platform != "darwin":
        return {"HOME": str(home)}
    return {
        "HOME": str(home),
        "XDG_CONFIG_HOME": f"{home}/.config",
        "XDG_DATA_HOME": f"{home}/.local/share",
        "XDG_CACHE_HOME": f"{home}/.cache",
        # As if over SSH, so that no test fills the real clipboard with pbcopy.
        "SSH_TTY": "/dev/ttys000",
    }


def move_home(monkeypatch, home):
    for name, value in home_variables(home).items():
        monkeypatch.setenv(name, value)


def lacking(reason):
    if IN_CI:
        pytest.fail(f"{reason}, and CI never skips")
    pytest.skip(reason)


def node_program(name):
    program = NODE_MODULES / ".bin" / name
    return program if program.exists() else lacking(f"{name} is missing: scripts/test installs it with npm")


def earmark(*arguments, status=0, cwd=None, env=None, stdin=""):
    """Runs the real command and checks its exit status."""
    done = subprocess.run(
        [EARMARK, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin.encode(),
        capture_output=True,
        start_new_session=True,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr and "bug in earmark" not in done.stderr, done.stderr
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def earmark_json(*arguments, **options):
    return json.loads(earmark(*arguments, "--json", **options).stdout)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def git_init(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    return Path(folder)


def wait_until(condition, describe=lambda: "the condition never held"):
    """Polls, quickly at first, with a deadline generous enough for a loaded machine."""
    deadline, pause = time.monotonic() + 60, 0.001
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(pause)
        pause = min(1.5 * pause, 0.02)
    return result


def write(path, content):
    """Makes its folders too. A relative path is from the working directory, and `~` is the scratch home."""
    path = Path(path).expanduser().absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def files_holding(text, *folders):
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes()]
