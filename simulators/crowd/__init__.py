"""Replay the labels of real crowd workers, choosing among those who labelled each text."""
