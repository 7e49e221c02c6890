"""Let the parts of one photo that look alike, and lie near each other, share their evidence."""

from typing import NamedTuple

import numpy as np

from vision.arrays import Array
from vision.labels import kernel
from vision.labels.features import on_canvas
from vision.labels.scores import Scored
from vision.level import Levelled

TEXTURE_CHANNELS = 40  # the first and finest of the network's maps
TEXTURE_SCALE = 0.45
COLOUR_SCALES = np.array([10, 6, 6], np.float32)  # in CIELAB units; shade changes lightness most
REACHES_PX = np.array([190, 80], np.float32)  # across and up the level canvas: a view lies in bands
CLOSENESS = 1.3  # a point between anchors is pickier: unlike them, it has no link to itself
ROUNDS = 4
SHARPNESS = 14.0  # turns votes into the shares that a point tells the others
PULL = 0.4  # the share of a point's class that comes from the others
DOUBT_PULL = 0.75  # and of its evidence for being known at all, which is noisier
PRESENCE_GAIN = 0.015
LEAST_PRESENCE = 0.03


class Verdict(NamedTuple):
    votes: Array  # (taught classes, points); the highest wins
    confidence: Array  # the best score, with no push toward a winner
    distance: Array
    oddness: Array


class Context:
    """A photo's anchors, a coarse grid of scored points, after they have heard each other a few times."""

    def __init__(self, anchors: Scored, levelled: Levelled) -> None:
        self._levelled = levelled
        self._traits = self._traits_of(anchors)
        self._anchors = anchors
        self._links = _links(self._traits, self._traits)
        self._evidence = _doubt(anchors, _evidence(anchors), self._links)
        self._votes = anchors.scores
        for _ in range(ROUNDS):
            self._votes = _vote(anchors, self._votes, self._links)

    def judge(self, scored: Scored) -> Verdict:
        """The verdict on the anchors themselves, or on any other points of the photo."""
        heard = self._links
        if scored is not self._anchors:
            heard = _links(CLOSENESS * self._traits, CLOSENESS * self._traits_of(scored))
        evidence = _doubt(scored, self._evidence, heard)
        return Verdict(
            _vote(scored, self._votes, heard), evidence[:-2].max(axis=0), evidence[-2], evidence[-1]
        )

    def _traits_of(self, scored: Scored) -> Array:
        texture = scored.features[:, :TEXTURE_CHANNELS] / TEXTURE_SCALE
        position = on_canvas(self._levelled, scored.points) / REACHES_PX
        return np.hstack([texture, scored.colours / COLOUR_SCALES, position])


def _links(speakers: Array, listeners: Array) -> Array:
    """How much each listener heeds each speaker (speakers, listeners), by their traits."""
    return kernel.softmax(kernel.log_likeness(speakers, listeners))


def _evidence(scored: Scored) -> Array:
    return np.concatenate([scored.scores, scored.distance[None], scored.oddness[None]])


def _vote(own: Scored, votes: Array, heard: Array) -> Array:
    shares = kernel.softmax(SHARPNESS * votes)
    # A close call goes to the class that is seen elsewhere in the photo.
    presence = PRESENCE_GAIN * np.log(LEAST_PRESENCE + shares.sum(axis=1, keepdims=True) / shares.shape[1])
    mixed: Array = (1 - PULL) * own.scores + PULL * shares @ heard + presence
    return mixed


def _doubt(own: Scored, evidence: Array, heard: Array) -> Array:
    return (1 - DOUBT_PULL) * _evidence(own) + DOUBT_PULL * evidence @ heard
