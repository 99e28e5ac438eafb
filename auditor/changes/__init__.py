"""(A site's stored state, new reports, now) -> (new state, events). Pure."""
