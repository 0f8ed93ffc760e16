"""A live project's records and their rules, with no I/O."""
