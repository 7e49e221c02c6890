"""Devices and their replayed and simulated twins. Imports no other Lookback package."""
