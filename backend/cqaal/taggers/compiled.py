"""Inner loops, compiled by Numba on first use and kept for the next process."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba

from cqaal.home import home_folder

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Enough freedom to use vector instructions. Infinities stay, as they forbid a tag.
_FAST_MATHS = {"reassoc", "contract", "arcp", "nsz", "nnan"}


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The function as machine code that runs without the GIL.

    The code is kept under `CQAAL_HOME`, unless `NUMBA_CACHE_DIR` names another place.
    """
    kernel: Any = numba.njit(function, nogil=True, fastmath=_FAST_MATHS, error_model="numpy")
    config: Any = numba.config
    chosen = config.CACHE_DIR
    config.CACHE_DIR = chosen or str(home_folder() / "cache" / "kernels")
    try:
        kernel.enable_caching()
    except RuntimeError:
        pass  # Nowhere to write, so every process compiles its own.
    finally:
        config.CACHE_DIR = chosen
    return cast(Callable[Arguments, Result], kernel)
