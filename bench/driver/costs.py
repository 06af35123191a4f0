"""What Onepass costs besides its steady speed: first calls, compile time and size."""

import json
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from programs import QUICK, Programs
from report import duration
from suite import MEDIUM, ONEPASS

REPETITIONS = 3


def first_call(build: Path) -> str:
    programs = Programs(build)
    names = [
        case.name
        for case in programs.cases(ONEPASS)
        if case.name.startswith("expressions/") and case.elements < MEDIUM
    ]
    processes = [programs.time(ONEPASS, names, QUICK) for _ in range(REPETITIONS)]
    firsts = [statistics.median(timings[name].first for timings in processes) for name in names]
    return (
        f"First call of a new expression: {duration(statistics.median(firsts))} in the median of "
        f"the eight, {duration(max(firsts))} at worst"
    )


def seconds_to_compile(build: Path, program: str) -> float:
    """The time of the build's own command for the program's formulas.cpp."""
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(
        entry
        for entry in entries
        if entry["file"].endswith("/formulas.cpp") and f"/bench_{program}.dir/" in entry["command"]
    )
    command = shlex.split(entry["command"])
    times = []
    with tempfile.TemporaryDirectory() as folder:
        command[command.index("-o") + 1] = f"{folder}/formulas.o"
        for _ in range(REPETITIONS):
            start = time.perf_counter()
            subprocess.run(command, cwd=entry["directory"], check=True)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def compile_time(build: Path) -> str:
    ours = seconds_to_compile(build, "onepass")
    theirs = seconds_to_compile(build, "eigen")
    return (
        f"Compiling the eight expressions: {duration(ours)}, which is {ours / theirs:.2f} of "
        f"Eigen's {duration(theirs)} (target: 0.5)"
    )


def library_size(build: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder) / "stripped.so"
        subprocess.run(["strip", "-o", stripped, build / "src/libonepass.so"], check=True)
        return f"The stripped library: {stripped.stat().st_size / 1e6:.1f} MB (target: under 10 MB)"


COSTS: dict[str, Callable[[Path], str]] = {
    "costs/first_call": first_call,
    "costs/compile_time": compile_time,
    "costs/library_size": library_size,
}
