"""The handheld in a browser."""
