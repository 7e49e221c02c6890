"""A frame, and what is derived of when, where and how it was taken."""
