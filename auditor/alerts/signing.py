"""The headers of Standard Webhooks."""

import base64
import hmac
from datetime import datetime


def signed_headers(event_id: str, body: bytes, key: bytes | None, now: datetime) -> dict[str, str]:
    """A retry keeps the ID and renews the time."""
    timestamp = str(int(now.timestamp()))
    fields = {"webhook-id": event_id, "webhook-timestamp": timestamp}
    if key:
        signature = hmac.digest(key, f"{event_id}.{timestamp}.".encode() + body, "sha256")
        fields["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return fields
