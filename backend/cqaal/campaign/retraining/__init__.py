"""From labels to a published model."""

from cqaal.campaign.retraining.publishing import retrain

__all__ = ["retrain"]
