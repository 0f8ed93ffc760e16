"""Cost- and quality-aware active learning for clinical entity labelling in Label Studio."""
