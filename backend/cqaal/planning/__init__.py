"""Active learning with no I/O: which notes to label next, and by whom. Start at `round`."""
