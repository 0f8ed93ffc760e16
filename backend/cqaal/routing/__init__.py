"""Which note to label next, and by whom: arrays in, choices out."""

from cqaal.routing import paper
from cqaal.routing.allowance import Allowance, Choice
from cqaal.routing.paper import Doubt
from cqaal.routing.published import PUBLISHED, Offer, select

__all__ = ["PUBLISHED", "Allowance", "Choice", "Doubt", "Offer", "paper", "select"]
