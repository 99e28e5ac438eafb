"""One load of one page on one screen: its plan, deadline and stages."""
