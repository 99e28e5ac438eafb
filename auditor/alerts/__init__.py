"""All code that sends alerts.

`publish` gives events their group and queues them in the outbox. `sender` empties it: `batching` says which deliveries
make one message, and `waiting` when it is due. Each format is one object in `receivers`.
"""
