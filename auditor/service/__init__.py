"""Runs the other packages: one check, one sweep, the schedule, and queue workers."""
