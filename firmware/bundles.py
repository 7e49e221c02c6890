"""Keeping an engine's arrays among the store's derived data."""

from collections.abc import Callable

import numpy as np
import safetensors.numpy

from store.derived import Derived
from vision.arrays import Bundle


def cached(derived: Derived, key: str, stamp: str, make: Callable[[], Bundle]) -> Bundle:
    if stored := derived.get_large(key, stamp):
        return safetensors.numpy.load(stored)
    # safetensors writes an array's memory as it lies, whatever its strides.
    bundle = {name: np.asarray(array, order="C") for name, array in make().items()}
    derived.put_large(key, stamp, safetensors.numpy.save(bundle))
    return bundle
