"""Puts the parts to work: one check, one sweep, the schedule, and queue workers."""
