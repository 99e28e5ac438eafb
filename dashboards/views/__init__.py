"""The data of each page. The JSON API returns the same."""
