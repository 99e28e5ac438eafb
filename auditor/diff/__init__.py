"""From two tools or schemas to their differences. It knows nothing of time or sites."""
