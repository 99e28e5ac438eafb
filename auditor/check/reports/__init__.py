"""The reports of `auditor check`, one module for each format."""
