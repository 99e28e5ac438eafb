"""The formats in which alerts are sent."""
