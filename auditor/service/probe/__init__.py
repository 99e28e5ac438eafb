"""Probing sites between their sweeps."""
