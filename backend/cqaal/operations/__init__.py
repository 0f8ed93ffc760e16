"""Looking after an installation: finding its faults, backing it up and restoring it."""
