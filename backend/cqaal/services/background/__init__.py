"""Jobs that a page starts, and that a worker of their own does in turn."""
