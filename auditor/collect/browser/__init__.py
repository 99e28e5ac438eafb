"""Finding, launching and replacing browsers."""
