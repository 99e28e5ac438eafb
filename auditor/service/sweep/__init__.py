"""One sweep of one site."""
