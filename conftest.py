"""Settings shared by the tests and by the examples in docstrings and the manual."""

import os

# The tests run in parallel processes, which would fight over the cores with their own threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")
