"""Arrays in, arrays out. Imports no other Lookback package."""
