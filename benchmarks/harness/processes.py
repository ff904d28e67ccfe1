"""What Linux tells of a running process."""

import os
import re
from pathlib import Path


def megabytes(process: int, *, peak: bool = True) -> float:
    """Resident memory; 0 once it has ended. (getrusage would count the benchmark's own, from before exec.)"""
    try:
        return megabytes_in(Path(f"/proc/{process}/status").read_text(), peak=peak)
    except OSError:
        return 0


def megabytes_in(status: str, *, peak: bool = True) -> float:
    found = re.search(rf"Vm{'HWM' if peak else 'RSS'}:\s*(\d+)", status)
    return int(found[1]) / 1024 if found else 0


def cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def children(process: int) -> list[int]:
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(status.read_text().rpartition(")")[2].split()[1]) == process:
                found.append(int(status.parent.name))
        except OSError:
            continue
    return found


def bytes_read() -> int:
    """By this process so far, whether from the disk or its cache."""
    return int(Path("/proc/self/io").read_text().split()[1])
