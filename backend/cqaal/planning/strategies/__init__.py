"""The ways of choosing notes and people."""
