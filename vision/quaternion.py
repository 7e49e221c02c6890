"""Quaternions (w, x, y, z) and 3-vectors as plain tuples, which at this size are quicker than arrays."""

import math
from collections.abc import Sequence

Quaternion = tuple[float, float, float, float]
Vector = tuple[float, float, float]

IDENTITY: Quaternion = (1.0, 0.0, 0.0, 0.0)


def multiply(second: Quaternion, first: Quaternion) -> Quaternion:
    """The turn `first`, then the turn `second`."""
    a, b, c, d = second
    w, x, y, z = first
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


def normalised(quaternion: Sequence[float]) -> Quaternion:
    w, x, y, z = quaternion
    length = math.hypot(w, x, y, z)
    return w / length, x / length, y / length, z / length


def rotate(quaternion: Quaternion, vector: Vector) -> Vector:
    w, x, y, z = quaternion
    a, b, c = vector
    i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i


def turn_by(rate: Vector, time: float) -> Quaternion:
    """The turn made at a constant angular rate, in radians per unit of time."""
    x, y, z = rate
    speed = math.hypot(x, y, z)
    if speed == 0:
        return IDENTITY
    half = speed * time / 2
    sine = math.sin(half) / speed
    return math.cos(half), x * sine, y * sine, z * sine


def upright(vector: Vector) -> Quaternion:
    """The shortest turn that makes a vector point along +z."""
    x, y, z = vector
    half = math.atan2(math.hypot(x, y), z) / 2
    bearing = math.atan2(y, x)
    return math.cos(half), math.sin(half) * math.sin(bearing), -math.sin(half) * math.cos(bearing), 0.0


def slerp(start: Quaternion, end: Quaternion, share: float) -> Quaternion:
    """The rotation a share of the way from one to another, by the shorter way."""
    w, x, y, z = multiply(end, (start[0], -start[1], -start[2], -start[3]))
    sine = math.hypot(x, y, z)
    if sine == 0:
        return start
    angle = math.copysign(2 * math.atan2(sine, abs(w)), w)
    return multiply(turn_by((x / sine, y / sine, z / sine), share * angle), start)
