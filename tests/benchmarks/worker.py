"""Measures one Python side of a case. worker.R does the same for R.

Usage: python -m tests.benchmarks.worker REQUEST, where REQUEST is the JSON that running.py sends.
"""

import importlib
import json
import os
import re
import sys
import time
from pathlib import Path

import numpy as np

from tests.benchmarks import tables


def megabytes(field):
    """A figure from Linux's account of this process and its children; NaN on other systems."""
    if not Path("/proc/self/status").exists():
        return np.nan
    tasks = Path("/proc/self/task").glob("*/children")
    processes = ["self", *(child for task in tasks for child in task.read_text().split())]
    accounts = "".join(Path("/proc", process, "status").read_text() for process in processes)
    return sum(map(int, re.findall(rf"{field}:\s*(\d+)", accounts))) * 1024 / 1e6


def processor_seconds():
    """The time that this process's threads, and its finished children, have run."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(request):
    clock = processor_seconds if request["counts_cpu"] else time.perf_counter
    work = getattr(importlib.import_module(request["source"]), request["function"])
    train, test = tables.load(Path(request["table"]))

    def timed(rows):
        start = clock()
        answer = work(rows, test, **request["settings"])
        return clock() - start, np.ravel(answer).tolist()

    if hasattr(work, "prepare"):
        work.prepare(train)
    timed(train.head(request["warm_up_rows"]))
    before = megabytes("VmRSS")
    seconds, answer = timed(train)
    memory, times = megabytes("VmHWM") - before, [seconds]
    fewest = request["fewest_runs"]
    while sum(times) < request["most_seconds" if len(times) < fewest else "fewest_seconds"]:
        times.append(timed(train)[0])
    return {"seconds": min(times), "megabytes": memory, "answer": answer}


if __name__ == "__main__":
    print("\n" + json.dumps(measure(json.loads(sys.argv[1]))))
