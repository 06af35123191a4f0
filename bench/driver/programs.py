"""Runs the benchmark programs, each in its own process."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from suite import Case, Column


@dataclass(frozen=True)
class Effort:
    repetitions: int
    seconds: float


FULL = Effort(repetitions=9, seconds=0.01)
QUICK = Effort(repetitions=3, seconds=0.002)


@dataclass(frozen=True)
class Timing:
    median: float
    first: float


class Programs:
    """The programs in one build folder. A program that fails says why, and is noted in `failed`."""

    def __init__(self, build: Path) -> None:
        self.folder = build / "bench"
        self.failed: set[str] = set()

    def has(self, column: Column) -> bool:
        return self._path(column).exists()

    def about(self, column: Column) -> str:
        return self._run(column, "about")[0][0]

    def cases(self, column: Column) -> list[Case]:
        return [Case(name, description) for name, description in self._run(column, "list")]

    def time(self, column: Column, names: list[str], effort: Effort) -> dict[str, Timing]:
        lines = self._run(column, "time", str(effort.repetitions), str(effort.seconds), *names)
        return {name: Timing(float(median), float(first)) for name, median, first in lines}

    def medians(
        self, column: Column, cases: list[Case], effort: Effort, *, reuse: bool
    ) -> dict[str, float]:
        """Times those of the cases that the column has, and keeps the times until it is rebuilt."""
        store = self.folder / f"{column.title}.json".replace(" ", "_")
        fresh = store.exists() and store.stat().st_mtime > self._path(column).stat().st_mtime
        kept: dict[str, float] = json.loads(store.read_text()) if fresh else {}
        offered = self.cases(column)
        names = [case.name for case in cases if case.wants(column) and case in offered]
        if not reuse:
            kept = {name: seconds for name, seconds in kept.items() if name not in names}
        timings = self.time(column, [name for name in names if name not in kept], effort)
        kept |= {name: timing.median for name, timing in timings.items()}
        store.write_text(json.dumps(kept, indent=0))
        return {name: kept[name] for name in names if name in kept}

    def _path(self, column: Column) -> Path:
        return self.folder / f"bench_{column.program}"

    def _run(self, column: Column, *arguments: str) -> list[list[str]]:
        process = subprocess.run(
            [self._path(column), *arguments],
            env=os.environ | column.environment,
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        if process.returncode != 0:
            self.failed.add(f"{column.program} (status {process.returncode})")
        return [line.split("\t") for line in process.stdout.splitlines()]
