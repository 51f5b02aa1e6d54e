"""Running each side of a case in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tests.benchmarks import tables
from tests.benchmarks.cases import PYTHON, TABLES, R

_ROOT = Path(__file__).parents[2]
_WARM_UP_ROWS = 1_000
# Work is repeated until it has had enough runs and seconds, or has taken too long.
_REPEATS = {"fewest_runs": 3, "fewest_seconds": 2, "most_seconds": 15}
_MOST_SECONDS = 900


@dataclass(frozen=True)
class Measurement:
    """The best time, the peak memory beyond the data, and the answer; or why there are none."""

    seconds: float = np.nan
    megabytes: float = np.nan
    answer: list[float] = field(default_factory=list)
    failure: str | None = None


@dataclass(frozen=True)
class Runner:
    """``folder`` keeps the tables, and ``peer_python`` is an interpreter that has the peers."""

    folder: Path
    peer_python: str
    counts_cpu: bool

    def measure(self, case, side):
        request = {
            "source": side.source,
            "function": side.function,
            "settings": case.settings,
            "table": str(self._saved(side.table or case.table)),
            "warm_up_rows": _WARM_UP_ROWS,
            **_REPEATS,
            "counts_cpu": self.counts_cpu,
        }
        command = [*self._worker(side.source), json.dumps(request)]
        try:
            process = subprocess.run(
                command,
                capture_output=True,
                text=True,
                cwd=_ROOT,
                env=self._environment(),
                timeout=_MOST_SECONDS,
            )
        except FileNotFoundError:
            return Measurement(failure=f"{command[0]} is not installed")
        except subprocess.TimeoutExpired:
            return Measurement(failure=f"stopped after {_MOST_SECONDS} s")
        if process.returncode:
            print(process.stderr, file=sys.stderr)
            errors = [line for line in process.stderr.splitlines() if "Error" in line]
            return Measurement(failure=errors[-1] if errors else f"exit code {process.returncode}")
        figures = json.loads(process.stdout.splitlines()[-1])
        return Measurement(figures["seconds"], float(figures["megabytes"]), figures["answer"])

    def _environment(self):
        """Every package gets cached bytecode, as pip would give it, even in a checkout."""
        cache = {"PYTHONPYCACHEPREFIX": str(self.folder / "bytecode")}
        return {**os.environ, **cache, "PYTHONDONTWRITEBYTECODE": ""}

    def _worker(self, source):
        if source == R:
            return ["Rscript", "tests/benchmarks/worker.R"]
        python = self.peer_python if source == PYTHON else sys.executable
        return [python, "-m", "tests.benchmarks.worker"]

    def _saved(self, table):
        path = self.folder / table
        if not path.exists():
            tables.save(TABLES[table](), path)
        return path
