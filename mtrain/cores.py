"""How many CPU cores there are to use."""

import os


def allowed_cores() -> int:
    """Those that this process may run on, which a container or a cluster's job can limit."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
