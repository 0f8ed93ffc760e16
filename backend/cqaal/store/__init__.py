"""Where a campaign keeps its records and models."""
