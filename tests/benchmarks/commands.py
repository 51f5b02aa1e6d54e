"""Work that ends in a file, mostly from a new process: our side and the peer's."""

import subprocess
import sys
import tempfile
from pathlib import Path

import islr_py as islr

_folders = {}


def _folder(train):
    """The rows as files and a model of them, made before the clock starts."""
    if len(train) not in _folders:
        folder = Path(_folders.setdefault(len(train), tempfile.TemporaryDirectory()).name)
        train.head(10_000).to_csv(folder / "rows.csv", index=False)
        train.to_parquet(folder / "rows.parquet")
        islr.save_model(islr.lm("y ~ .", train.head(100_000)), folder / "model.islr")
    return Path(_folders[len(train)].name)


def _python(train, *arguments):
    subprocess.run(
        [sys.executable, *arguments], cwd=_folder(train), check=True, capture_output=True
    )
    return []


def pdf_report(train, test):
    islr.report(islr.lm("y ~ .", train), _folder(train) / "report.pdf")
    return []


def pdf_by_hand(train, test):
    from tests.benchmarks.report_by_hand import write

    write(train, str(_folder(train) / "report.pdf"))
    return []


def first_report(train, test):
    return _python(train, "-m", "islr_py", "lm", "y ~ .", "rows.csv", "-o", "report.html")


def first_report_by_hand(train, test):
    script = Path(__file__).resolve().with_name("report_by_hand.py")
    return _python(train, "-P", script, "rows.csv", "report.html")


def scored_parquet(train, test):
    arguments = "-m islr_py predict model.islr rows.parquet -o scored.parquet"
    return _python(train, *arguments.split())


def copied_parquet(train, test):
    code = "import pandas; pandas.read_parquet('rows.parquet').to_parquet('copy.parquet')"
    return _python(train, "-c", code)


scored_parquet.prepare = copied_parquet.prepare = _folder
