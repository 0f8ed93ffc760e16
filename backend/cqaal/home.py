"""The one folder that holds all state and caches."""

import os
from pathlib import Path


def home_folder() -> Path:
    """`CQAAL_HOME`, or `~/.cqaal`. It may not exist yet."""
    return Path(os.environ.get("CQAAL_HOME") or "~/.cqaal").expanduser().absolute()
