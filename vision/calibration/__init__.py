"""What a device can find out about its own sensors. docs/methods/calibration.md gives the method."""
