"""Our own JSON, signed as Standard Webhooks."""

import base64
import hmac
from datetime import datetime

from auditor.model.base import Json
from auditor.model.events import Event


def payload(event: Event, dashboard: str, site_name: str | None = None) -> Json:
    body = event.model_dump(mode="json", exclude={"id"})
    added: Json = {"site_name": site_name, "link": dashboard + event.path}
    if event.test:
        added["test"] = True
    return body | {"data": body["data"] | added}


def headers(event_id: str, body: bytes, key: bytes | None, now: datetime) -> dict[str, str]:
    """A retry keeps the ID and renews the time."""
    timestamp = str(int(now.timestamp()))
    fields = {"webhook-id": event_id, "webhook-timestamp": timestamp}
    if key:
        signature = hmac.digest(key, f"{event_id}.{timestamp}.".encode() + body, "sha256")
        fields["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return fields
