"""The web dashboard and its JSON API. It reads the store, and acts through `Controls`."""
