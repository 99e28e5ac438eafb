"""Why an attempt failed. A receiver's URL is a secret, so no reason may repeat it."""


class DeliveryError(Exception):
    """It may work later. `wait` is the number of seconds that the receiver asked us to wait."""

    reached: frozenset[str] = frozenset()
    """The receiver's targets that have taken the message all the same."""

    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class MessageRefusedError(DeliveryError):
    """The receiver will never take this message, but may take the next."""


class ReceiverGoneError(DeliveryError):
    """The receiver no longer exists."""


class CrashError(DeliveryError):
    """Our own code, or a library, raised an exception while it made or sent the message."""
