"""Origin-trial tokens: their format, the keys that sign them, and the origins that they cover."""
