"""Reading URLs, headers and schemas."""
