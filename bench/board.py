"""Timing, and the rows that the suites report."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

THREADS = 2


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def run_command(command: Sequence[object]) -> tuple[float, float, str]:
    """Seconds, peak GB and standard output of a command."""
    # A small launcher in between, since a child's peak starts from its parent's size.
    launcher = (
        "import resource, subprocess, sys, time;"
        "started = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
        "elapsed = time.perf_counter() - started;"
        "print(elapsed, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-S", "-c", launcher, *map(str, command)]
    *output, usage = subprocess.run(
        words, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.splitlines()
    elapsed, kilobytes = map(float, usage.split())
    return elapsed, kilobytes * 1024 / 1e9, "\n".join(output)


def native_program(name: str) -> Path:
    """A benchmark in the CMake build folder that DRIFTMF_BUILD names, by default ./build."""
    program = Path(os.environ.get("DRIFTMF_BUILD", "build"), "bench/native", name)
    if not program.exists():
        raise SystemExit(f"{program} is missing; build it with cmake -DDRIFTMF_BENCHMARKS=ON")
    return program


class Board:
    def __init__(self, only: str = "") -> None:
        self.only = only
        self.rows: list[dict[str, Any]] = []

    def run(self, *parts: Callable[["Board"], None]) -> None:
        """Run the parts of a suite that were asked for."""
        for part in parts:
            if self.only in part.__name__:
                part(self)

    def figure(self, what: str, value: float, unit: str = "") -> None:
        """A figure of ours with no peer."""
        self.rows.append({"what": what, "unit": unit, "driftmf": value})
        print(f"{what:<58} {value:>10.5g} {unit}", flush=True)

    def compare(
        self,
        what: str,
        ours: float,
        peer: str,
        theirs: float,
        unit: str = "s",
        *,
        more_is_better: bool = False,
    ) -> None:
        """Our figure beside a peer's. A ratio above 1 is in our favour."""
        ratio = ours / theirs if more_is_better else theirs / ours
        self.rows.append(
            {
                "what": what,
                "unit": unit,
                "driftmf": ours,
                "peer": peer,
                "theirs": theirs,
                "ratio": ratio,
            }
        )
        print(
            f"{what:<58} {ours:>10.5g} {unit:<6} {peer:<22} {theirs:>10.5g} {ratio:>9.3f}x",
            flush=True,
        )
