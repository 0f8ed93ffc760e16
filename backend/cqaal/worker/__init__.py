"""The background worker: one process for each lane."""

from cqaal.worker.processes import running_workers

__all__ = ["running_workers"]
