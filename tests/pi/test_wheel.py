"""The wheel, built and installed outside the checkout, runs the picker and works inside real pi."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from earmark import clock
from support.pi import RealPi
from support.sessions import conversation
from support.world import REPOSITORY

PACKAGES = ("store/earmark", "tui/earmark_tui", "agent/earmark_agent", "cli/earmark_cli")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, input="", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_wheel(folder):
    """Offline: it borrows this environment's dependencies by a plain path, which leaves out the checkout."""
    run(
        sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=REPOSITORY
    )
    [wheel] = folder.glob("*.whl")
    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-index",
        "--no-deps",
        "--no-compile",
        wheel,
    )
    packages = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/earmark", packages


def test_the_installed_wheel_works_alone_and_inside_pi(tmp_path, project, terminal):
    earmark, packages = install_wheel(tmp_path / "built here")
    for package in map(REPOSITORY.joinpath, PACKAGES):
        files = [path for path in package.rglob("*.*") if "__pycache__" not in path.parts]
        assert [path for path in files if not (packages / path.relative_to(package.parent)).exists()] == []

    # A project's own folders must not shadow earmark's.
    for name in ("earmark", "earmark_cli", "json"):
        (project / f"{name}.py").write_text("raise SystemExit('the project was imported')")
    conversation(project, "How do we store tasks?", "Use SQLite in WAL mode.", time=clock.now() - clock.WEEK)
    demo = terminal(earmark, "--demo")
    demo.wait_for("Search:", "1 of")
    demo.press("ctrl+c")
    assert demo.wait_exit() == 130

    with RealPi(install=False) as pi:
        run(earmark, "install", "pi")
        assert json.loads((pi.extension / "earmark.json").read_text())["command"][0].startswith(str(tmp_path))
        pi.be_patient()
        tui = pi.tui()
        tui.type("\x1brsqlite")
        tui.wait_for("Search: sqlite", "WAL mode", "1 of 1")
        tui.press("alt+enter")
        tui.wait_for("<recalled_message")
        tui.press("enter")
        tui.wait(lambda: pi.model.requests, "the prompt")
        assert "\nUse SQLite in WAL mode.\n" in pi.model.texts("user")[0]
        assert "memory_search" in pi.model.tool_names()

        run(earmark, "uninstall", "pi")
        assert not pi.extension.exists()
