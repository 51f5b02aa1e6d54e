"""islr_py beside its peers: ``python -m tests.benchmarks``. See docs/performance.md."""
