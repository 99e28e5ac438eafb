"""The probe's requests, and what it reads from their answers."""
