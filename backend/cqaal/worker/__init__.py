"""The background worker: one process of each kind."""

from cqaal.worker.processes import running_workers

__all__ = ["running_workers"]
