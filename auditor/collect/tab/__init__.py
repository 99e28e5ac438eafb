"""One open page: its requests, its registered tools, and waiting for them."""
