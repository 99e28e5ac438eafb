"""Sample sites on loopback, for the monitor to sweep for real."""
