"""Kept apart from the devices, so that catching it loads nothing."""


class DeviceError(Exception):
    """This call failed; a later one may work. The message names the fix, where one is known."""
