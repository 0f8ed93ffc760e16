import subprocess
import sys

import pytest

AS_ON_WINDOWS = """
import os, platform, signal
platform.system = lambda: "Windows"
del os.nice, signal.pause
from cqaal.cli import main
main()
"""


@pytest.mark.parametrize("command", ["serve", "worker", "demo"])
def test_what_runs_a_worker_is_refused_on_windows(command):
    run = [sys.executable, "-c", AS_ON_WINDOWS, command]
    result = subprocess.run(run, capture_output=True, text=True, timeout=60)
    assert result.stderr.startswith("error: cqaal's worker does not run on Windows")
    assert result.returncode == 1
