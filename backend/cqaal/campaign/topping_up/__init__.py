"""A live round: new assignments for the queues that are running low."""

from cqaal.campaign.topping_up.planner import Surveys
from cqaal.campaign.topping_up.round import top_up

__all__ = ["Surveys", "top_up"]
