"""A made-up landscape, and the camera and IMU of someone who walks through it."""

from drivers.simulated.canvas import CLASSES
from drivers.simulated.devices import Scene, simulated_rig
from drivers.simulated.panorama import Panorama
from drivers.simulated.scenery import SITES
from drivers.simulated.stance import Stance
from drivers.simulated.walk import Walk, tour
from drivers.simulated.world import Rendering, World

__all__ = [
    "CLASSES",
    "SITES",
    "Panorama",
    "Rendering",
    "Scene",
    "Stance",
    "Walk",
    "World",
    "simulated_rig",
    "tour",
]
