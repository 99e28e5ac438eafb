"""The gate, the address guard and plain HTTP."""
