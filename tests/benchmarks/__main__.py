"""Time islr_py beside its peers, check that their answers agree, and print Markdown tables.

Speed is the peer's time over ours, and Memory is our peak over the peer's. The exit code is 1 if
an answer differs or our side fails. A missed target or a missing peer is shown in the table.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import beyond_memory, nist
from tests.benchmarks.cases import SECTIONS
from tests.benchmarks.comparison import HEADERS, Comparison
from tests.benchmarks.machine import machine_rows
from tests.benchmarks.running import Runner


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    known = [case.name for cases in SECTIONS.values() for case in cases]
    known.append(beyond_memory.NAME)
    listed = ", ".join(known)
    parser.add_argument("names", nargs="*", help=f"cases, or how their names begin: {listed}")
    parser.add_argument(
        "--peer-python", default=sys.executable, help="an interpreter that has pyfixest and glum"
    )
    parser.add_argument(
        "--cpu", action="store_true", help="count processor time, which suits a busy machine"
    )
    parser.add_argument(
        "--rows", type=int, default=beyond_memory.ROWS, help="the rows of the table beyond memory"
    )
    parser.add_argument("--nist", type=Path, help="a folder of NIST's linear regression files")
    arguments = parser.parse_args()
    for name in arguments.names:
        if not any(case.startswith(name) for case in known):
            parser.error(f"no case begins with {name!r}. The cases are {listed}.")
    if arguments.nist and not any(arguments.nist.glob("*.dat")):
        parser.error(f"{arguments.nist} has no .dat files.")
    return arguments


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(heading, headers, rows=()):
    print(f"\n### {heading}\n")
    for cells in [headers, ["---"] * len(headers), *rows]:
        print_row(cells)


def run_case(runner, case):
    """Print a row for each peer, and say whether our side ran and every answer agrees."""
    ours = runner.measure(case, case.ours)
    comparisons = [Comparison(case, peer, ours, runner.measure(case, peer)) for peer in case.peers]
    for comparison in comparisons:
        print_row(comparison.cells())
    return not ours.failure and all(comparison.agrees for comparison in comparisons)


def main():
    arguments = parse_arguments()
    is_sound = True
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(Path(folder), arguments.peer_python, arguments.cpu)
        for heading, cases in SECTIONS.items():
            if chosen := [case for case in cases if case.is_among(arguments.names)]:
                print_table(heading, HEADERS)
            for case in chosen:
                is_sound &= run_case(runner, case)
        if not arguments.names or any(map(beyond_memory.NAME.startswith, arguments.names)):
            rows, agrees = beyond_memory.rows(Path(folder), arguments.rows)
            print_table(beyond_memory.HEADING, beyond_memory.HEADERS, rows)
            is_sound &= agrees
    if arguments.nist:
        print_table(nist.HEADING, nist.HEADERS, nist.rows(arguments.nist))
    if not arguments.names:
        print_table("Machine", ["Part", "In this run"], machine_rows(runner))
    return int(not is_sound)


if __name__ == "__main__":
    sys.exit(main())
