"""How many threads taggers use. Only `use_every_core` changes that, for the whole process."""

import os
import sys

_workers = 1


def use_every_core(most: int | None = None) -> None:
    """Train and tag on all cores, or on as many as `most` or `OMP_NUM_THREADS` say."""
    from threadpoolctl import threadpool_limits

    global _workers
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    _workers = most or (int(asked) if asked.isdecimal() and int(asked) else usable_cores())
    # NumPy's products are small, so its threads would only get in the way of ours and torch's.
    threadpool_limits(limits=1, user_api="blas")
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(_workers)
    else:
        os.environ["OMP_NUM_THREADS"] = str(_workers)  # torch reads it when it loads


def workers() -> int:
    """How many batches of notes may be tagged side by side."""
    return _workers


def usable_cores() -> int:
    from joblib import cpu_count  # unlike the standard library's, it knows a container's quota

    return int(cpu_count(only_physical_cores=True))
