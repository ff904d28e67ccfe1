"""How an agent starts earmark: by a full path, since one started from a desktop may have another PATH."""

import sys
from pathlib import Path


def earmark_command() -> list[str]:
    # -P keeps a project's own modules from standing in for ours.
    return [sys.executable, "-P", "-m", "earmark_cli"]


def earmark_program() -> list[str]:
    """The shorter spelling where there is one, for files that people read."""
    script = Path(sys.executable).with_name("earmark")
    return [str(script)] if script.is_file() else earmark_command()
