"""Marking places, and returning to them."""
