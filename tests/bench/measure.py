"""What a whole process costs."""

import os
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]
CORES = sorted(os.sched_getaffinity(0))[:2]
REFERENCE = Path(__file__).resolve().parents[3] / "shared"


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    peak_bytes: int
    status: int = 0


def run(command: Command, output: Path = Path(os.devnull), cores: int = 2, worst: int = 0) -> Cost:
    """The cost of one whole process, whose exit status may be at most `worst`, and is never 2."""
    os.sched_setaffinity(0, CORES[:cores])
    with output.open("wb") as file:
        redirect = [(os.POSIX_SPAWN_DUP2, file.fileno(), 1)]
        start = time.perf_counter()
        child = os.posix_spawnp(command[0], command, os.environ, file_actions=redirect)
        _, wait_status, usage = os.wait4(child, 0)
        seconds = time.perf_counter() - start
    status = os.waitstatus_to_exitcode(wait_status)
    if not 0 <= status <= worst or status == 2:
        sys.exit(f"error: {' '.join(map(str, command))} failed")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, status)


def median(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.processor_seconds for cost in costs),
        max(cost.peak_bytes for cost in costs),
        costs[0].status,
    )


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def ratios(above: list[Cost], below: list[Cost]) -> str:
    """The median and the extremes of the ratios of neighbouring runs."""
    return spread([a.seconds / b.seconds for a, b in zip(above, below)])
