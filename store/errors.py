"""Failures that a user can act on. The command line prints these without a traceback."""

from os import PathLike


class LookbackError(Exception):
    """The message says what is wrong and, where it can, what to do."""


class BadFileError(LookbackError):
    """One file cannot be used. The others are still handled."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class SettingsError(LookbackError):
    """Starting again cannot help, so it has an exit status of its own."""


class DamageError(LookbackError):
    """Something in the store is not as it was written."""
