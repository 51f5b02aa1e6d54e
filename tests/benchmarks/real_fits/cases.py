"""The labelled fits, and their data, which R exports to build/ on first use.

The fits are model-labelled from textbooks, help pages and R's diagnostics, and each label was
written before ``check`` saw its fit, except that "mixed" was accepted later. ``check`` is tuned on
development.toml. Whole data sets are held out: held_out.toml, a third of all the fits, draws on R
packages that development.toml does not use. About a third of the fits in each file are sound.
"""

import re
import subprocess
import tomllib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from islr_py import read_data
from tests.benchmarks.check_rates import run_remedy

_HERE = Path(__file__).parent
_CACHE = _HERE.parents[2] / "build" / "real_fits"


@dataclass
class Case:
    """A fit and its label. ``prepare`` is R code in which ``d`` is the ``source``.

    Unless the fit is ``sound``, one of the checks in ``flagged`` must give one of the ``verdicts``.
    ``accepted`` and ``harmful`` are kinds of first advice, as advice.py names them. A word after a
    kind, as in "clustered Subject", must appear in the advice.
    """

    name: str
    source: str
    call: str
    story: str
    prepare: str = "d"
    order: str | None = None
    sound: bool = False
    flagged: Sequence[str] = ()
    verdicts: Sequence[str] = ("caution", "problem")
    accepted: Sequence[str] = ()
    harmful: Sequence[str] = ()

    @property
    def path(self):
        return _CACHE / f"{self.source.replace('::', '-')}-{zlib.crc32(self.prepare.encode())}.rds"

    @cached_property
    def data(self):
        return read_data(self.path)

    @cached_property
    def fit(self):
        return run_remedy(self.call, None, self.data)


def load_cases(pattern="", *, held_out=False):
    """The cases whose names match a regular expression."""
    file = _HERE / ("held_out.toml" if held_out else "development.toml")
    labels = tomllib.loads(file.read_text(encoding="utf-8"))
    cases = [Case(name, **label) for name, label in labels.items() if re.search(pattern, name)]
    if jobs := [
        part for c in cases if not c.path.exists() for part in (c.source, c.prepare, c.path)
    ]:
        _CACHE.mkdir(parents=True, exist_ok=True)
        subprocess.run(["Rscript", _HERE / "export.R", *jobs], check=True)
    return cases
