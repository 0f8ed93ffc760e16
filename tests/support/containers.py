"""What a container is to its process, made of Linux namespaces: no Docker engine is needed."""

import ctypes
import os
from contextlib import contextmanager
from pathlib import Path
from subprocess import run

import pytest

from cqaal.demo.processes import LOOPBACK
from tests.support.services import find_program

_CLONE_NEWNET = 0x4000_0000


@contextmanager
def private_network():
    """This thread and its children have nothing but a loopback of their own, every port free."""
    ip, libc = find_program("ip", "/usr/sbin"), ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as outside:
        if libc.unshare(_CLONE_NEWNET):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("needs root, for namespaces")
        try:
            run([ip, "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


def write_hosts(path, names):
    path.write_text("".join(f"{LOOPBACK} {name}\n" for name in ("localhost", *names)))
    path.chmod(0o644)
    return path


def contained(command, mounts, working_folder):
    """The command, seeing this machine's files and, at each key of `mounts`, its value.

    A value of `None` is an empty folder, in which later mounts may lie.
    """
    options = ["--die-with-parent"]
    for path in Path("/").iterdir():
        options += ["--dev-bind-try", path, path]
    for target, source in mounts.items():
        options += ["--dir", Path(target).parent]  # or it would be closed to other accounts
        options += ["--tmpfs", target] if source is None else ["--bind", source, target]
    return [find_program("bwrap"), *options, "--chdir", working_folder, *command]
