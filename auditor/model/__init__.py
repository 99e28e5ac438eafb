"""Plain data that survives a trip through JSON, shared by every other package."""
