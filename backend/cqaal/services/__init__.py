"""The use cases of a live project. The worker runs those in `cycles`."""
