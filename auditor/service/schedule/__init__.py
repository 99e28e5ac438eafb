"""When each site is swept."""
