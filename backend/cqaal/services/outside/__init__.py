"""Outside models in a project: as sources of pre-annotations, and as members of its team."""
