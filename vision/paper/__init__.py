"""The published methods that Lookback starts from. They need no model."""
