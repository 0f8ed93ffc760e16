"""De-identification, in three steps: find in layers, reconcile, and replace."""

THRESHOLD = 0.005
"""The recall setting. `python -m benchmarks.redaction` chooses it on validation notes."""
