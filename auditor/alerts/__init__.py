"""All code that sends alerts.

`publish` queues events in the outbox, `sender` empties it, and `transport` sends one message. Each format has a module.
"""
