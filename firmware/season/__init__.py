"""A fixed camera's frames over a season: view shifts, regions and greenness."""
