"""Keeping an engine's arrays among the store's derived data."""

from collections.abc import Callable

import numpy as np
import safetensors.numpy

from store.derived import Derived
from vision.arrays import Bundle


def load(derived: Derived, key: str, stamp: str) -> Bundle | None:
    stored = derived.get_large(key, stamp)
    return safetensors.numpy.load(stored) if stored else None


def save(derived: Derived, key: str, stamp: str, bundle: Bundle) -> Bundle:
    # safetensors writes an array's memory as it lies, whatever its strides.
    bundle = {name: np.asarray(array, order="C") for name, array in bundle.items()}
    derived.put_large(key, stamp, safetensors.numpy.save(bundle))
    return bundle


def cached(derived: Derived, key: str, stamp: str, make: Callable[[], Bundle]) -> Bundle:
    return load(derived, key, stamp) or save(derived, key, stamp, make())
