"""Credentials, logins and steps."""
