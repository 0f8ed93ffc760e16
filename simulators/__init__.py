"""Offline experiments: the two papers, simulated teams and real crowds."""
