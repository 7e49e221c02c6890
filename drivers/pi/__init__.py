"""Drivers for real parts. Each is handed its library, so the same code runs on the fakes."""
