"""Making our records agree with Label Studio. Every step can be repeated, or cut short."""

from cqaal.services.sync.reconcile import reconcile

__all__ = ["reconcile"]
