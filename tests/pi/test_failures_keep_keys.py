"""Whatever is wrong with earmark, what is typed after Alt+R reaches the draft, and pi still takes keys."""

import shlex

import pytest

from earmark_agent.connect.program import earmark_command
from support.pi import RealPi

SILENT = "exec cat >/dev/null 3>&1"
READY = """echo '{"ready": true}'"""
# The process that is harmed, the shell's lines in its place, and what pi is to say.
HARMS = {
    "no bridge": ("bridge", "exec /nowhere/python", "earmark is not running"),
    "silent bridge": ("bridge", SILENT, "did not start in time"),
    "no screen": ("screen", "exec /nowhere/python", "screen closed"),
    "dying screen": ("screen", f"{READY}; read request; exit 1", "screen closed"),
    "stuck screen": ("screen", f"{READY}; {SILENT}", "screen closed"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_no_key_is_swallowed(harm):
    harmed, script, complaint = HARMS[harm]
    sound = shlex.join(earmark_command())
    with RealPi() as pi:
        pi.reconfigure(command=["sh", "-c", f"if [ $0 = {harmed} ]; then {script}; fi; exec {sound} $0"])
        if SILENT in script:
            # A sound bridge needs time to start before the screen is given up.
            pi.be_patient(screen=3 if harmed == "screen" else 0.5, start=0.1, prompt=0.1)
        tui = pi.tui()
        tui.type("one \x1brtwo ")
        tui.wait_for(complaint, "one two")
        tui.type("three\r")
        tui.wait(lambda: pi.model.requests, "the prompt")
        assert pi.model.texts("user") == ["one two three"]
