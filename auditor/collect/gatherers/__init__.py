"""One module for each kind of evidence, with its page script beside it."""
