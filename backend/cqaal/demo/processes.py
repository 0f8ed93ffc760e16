"""Starting a local server, waiting until it answers, and stopping it."""

import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import httpx

from cqaal.errors import CqaalError

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
_START_SECONDS = 600
_STOP_SECONDS = 15


def free_port() -> int:
    """Never a usual port: Label Studio takes its own late, and another might get there first."""
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def wait_for(condition: Callable[[], T | None], what: str, seconds: float = 300) -> T:
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise CqaalError(f"gave up waiting for {what} after {seconds:.0f} s")
        time.sleep(0.5)
    return value


class LocalServer:
    """A child process that serves `/health` on loopback and writes to a log file."""

    def __init__(
        self, name: str, command: Sequence[str], env: Mapping[str, str], port: int, log: Path
    ) -> None:
        self.name = name
        self.port = port
        self.url = f"http://{LOOPBACK}:{port}"
        self.log = log
        self.process: subprocess.Popen[bytes] | None = None
        self._command = command
        self._env = env
        self._client = httpx.Client(trust_env=False)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *failure: object) -> None:
        self.stop()

    def start(self) -> None:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        wait_for(self._answers, self.name, _START_SECONDS)

    def stop(self) -> None:
        if self.process is not None:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_STOP_SECONDS)
            self.process.kill()
            self.process.wait()

    def check_running(self) -> None:
        if self.process is None or self.process.poll() is not None:
            last_lines = self.log.read_text(errors="replace").strip().splitlines()[-1:]
            raise CqaalError(f"{self.name} stopped: {''.join(last_lines)}")

    def _answers(self) -> bool:
        self.check_running()
        try:
            return self._client.get(
                f"{self.url}/health", headers={"Connection": "close"}
            ).is_success
        except httpx.TransportError:
            return False
