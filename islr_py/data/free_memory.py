"""How much memory is free."""

from contextlib import suppress
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_memory() -> int:
    """The bytes left to this process by the machine, its container and ``ulimit -v``."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available + psutil.swap_memory().free]
    if hasattr(psutil, "RLIMIT_AS"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        free += [] if cap == psutil.RLIM_INFINITY else [cap - used.vms]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No container, or "max" for no limit.
            free.append(int(Path(path).read_bytes()) - used.rss)
    return max(int(min(free)), 0)
