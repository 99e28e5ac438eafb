"""From the probe's readings to the decision that a site needs a sweep."""
