"""All that touches a watched site: a job goes in, evidence comes out."""
