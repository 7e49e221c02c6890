"""What makes a frame unfit for summaries."""

from vision.arrays import Image


def flags_of(image: Image) -> list[str]:
    return []
