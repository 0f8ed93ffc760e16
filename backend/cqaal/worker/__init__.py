"""The background worker: one process for each lane."""

from cqaal.worker.processes import running_lanes

__all__ = ["running_lanes"]
