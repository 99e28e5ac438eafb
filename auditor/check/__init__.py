"""A one-off audit: its plan, baseline, preview, survey and reports."""
