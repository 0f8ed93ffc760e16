"""A live round: new assignments for the queues that are running low."""

from cqaal.services.assignment.planner import Surveys
from cqaal.services.assignment.round import top_up

__all__ = ["Surveys", "top_up"]
