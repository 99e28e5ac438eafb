"""The report for a client: one HTML file that needs nothing else."""
