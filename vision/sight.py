"""What labels and places both start from: a levelled photo and one network pass over it."""

from dataclasses import dataclass

from vision.arrays import Array, Image
from vision.geometry import Pose
from vision.level import Levelled, level
from vision.network import Network


@dataclass(frozen=True, eq=False)
class Sight:
    levelled: Levelled
    maps: dict[str, Array]  # by the names in network.TAPS


def look(network: Network, image: Image, pose: Pose) -> Sight:
    levelled = level(image, pose)
    return Sight(levelled, network(levelled.canvas))
