"""Outside models that mark entities. What they say is never a trusted answer."""
