"""The one reader of JSON Schema: normal form, parameters, sample input and validation."""
