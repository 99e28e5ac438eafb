"""A monitor for WebMCP. The public surface is the `auditor` command; these modules are internal."""

__version__ = "0.3.0"
