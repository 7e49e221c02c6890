"""The daemon: its workers, and the device that they run."""
