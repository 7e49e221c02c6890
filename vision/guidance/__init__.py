"""Guidance back to where a view's first photo was taken. docs/methods/guidance.md has the method."""

from vision.guidance.advice import NOTHING, PICTURE, SENSORS, Advice
from vision.guidance.guide import Guide

__all__ = ["NOTHING", "PICTURE", "SENSORS", "Advice", "Guide"]
