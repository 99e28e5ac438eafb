"""Both sides of the queue."""
