"""Sentences that chat, e-mail, the terminal and the dashboard share."""
