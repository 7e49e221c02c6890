"""The handheld mode: four keys and an e-ink screen. Each flow is a function that returns the next."""
