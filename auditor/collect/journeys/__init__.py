"""Steps, calls, captures and their verdicts. Logins use the same steps."""
