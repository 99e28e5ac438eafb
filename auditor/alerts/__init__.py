"""All that sends: the outbox sender, a module for each format, and the heartbeat."""
