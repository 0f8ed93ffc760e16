"""A live round: new assignments for the queues that are running low."""

from cqaal.services.assignment.planner import FeatureCache
from cqaal.services.assignment.round import assign_work

__all__ = ["FeatureCache", "assign_work"]
