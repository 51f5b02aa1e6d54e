"""The hardware, threads and versions behind a run's figures."""

import os
import platform
import re
import subprocess
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

_OURS = ["numpy", "scipy", "pandas", "scikit-learn", "lightgbm", "stochtree"]
_PYTHON_PEERS = """
from importlib.metadata import version
print(", ".join(f"{name} {version(name)}" for name in ["statsmodels", "pyfixest", "glum"]))
"""
_R_PEERS = """
names <- c("fixest", "car", "boot", "leaps", "glmnet", "gam", "tree", "randomForest", "ranger",
           "gbm", "BART", "e1071", "emmeans", "marginaleffects", "lme4", "survival", "biglm")
versions <- vapply(names, function(name) format(packageVersion(name)), "")
cat(paste(c("R", names), c(format(getRversion()), versions)), sep = ", ")
"""


def machine_rows(runner):
    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), None)
    pool = "{internal_api} {version}, {architecture} kernels, threads: {num_threads}"
    ours = ", ".join(f"{name} {version(name)}" for name in _OURS)
    return [
        ["Hardware", f"{_processor()}, {os.cpu_count()} cores, {platform.system()}"],
        ["Clock", "processor time" if runner.counts_cpu else "elapsed time"],
        ["BLAS", pool.format_map(defaultdict(lambda: "unknown", blas or {}))],
        ["Ours", f"Python {platform.python_version()}, {ours}"],
        ["Python peers", _printed(runner.peer_python, "-c", _PYTHON_PEERS)],
        ["R peers", _printed("Rscript", "-e", _R_PEERS)],
    ]


def _processor():
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    return named[1] if named else platform.machine()


def _printed(*command):
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (FileNotFoundError, subprocess.CalledProcessError):
        return "not all installed"
