"""Sentences, site names and clipping: the wording that several outputs share."""
