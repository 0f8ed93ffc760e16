"""Measurements of speed, memory and accuracy, each beside its peer."""
