"""A fixed camera's season, to and from a PhenoCam archive."""
