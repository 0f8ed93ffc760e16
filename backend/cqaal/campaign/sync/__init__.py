"""Making our records agree with Label Studio. Every step can be repeated, or cut short."""

from cqaal.campaign.sync.reconcile import reconcile

__all__ = ["reconcile"]
