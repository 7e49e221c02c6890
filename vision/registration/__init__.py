"""Lay one photo of a view on another, across seasons, light and lenses. docs/methods/registration.md

Points are x and y from 0 to 1 in a photo, and homographies map such points.
"""

from vision.registration.photo import TRACKING_PIXELS, Photo
from vision.registration.register import Registration, register

__all__ = ["TRACKING_PIXELS", "Photo", "Registration", "register"]
