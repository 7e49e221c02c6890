"""A made-up landscape, and the camera and IMU of someone who walks through it."""

from drivers.simulated.canvas import CLASSES
from drivers.simulated.devices import simulated_rig
from drivers.simulated.scenery import SITES
from drivers.simulated.stance import Stance
from drivers.simulated.walk import Walk, tour
from drivers.simulated.world import Rendering, World

__all__ = ["CLASSES", "SITES", "Rendering", "Stance", "Walk", "World", "simulated_rig", "tour"]
