"""Learning what keeps changing, so that it stops sending alerts. There is a module for each kind of thing."""
