"""Which note to label next, and by whom: arrays in, choices out."""
