"""From labels to a published model."""

from cqaal.services.training.publishing import retrain

__all__ = ["retrain"]
