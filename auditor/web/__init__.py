"""URLs, headers, allowlists, and what differs between browser versions."""
