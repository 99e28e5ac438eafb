"""The one reader of JSON Schema. `reading` makes the normal form, and all else is built on that."""
