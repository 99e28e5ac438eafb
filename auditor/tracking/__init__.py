"""From a site's state and its new reports to its new state and events."""
