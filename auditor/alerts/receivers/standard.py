"""Our own JSON: one request for each event."""

from auditor.alerts.http import post
from auditor.alerts.receivers.base import Batch, Format
from auditor.config import Config, Webhook
from auditor.model.base import Json
from auditor.model.events import Event


class Standard(Format):
    async def send(self, hook: Webhook, batch: Batch, config: Config) -> None:
        event = batch.first.event
        site = config.sites_by_key.get(event.site or "")
        await post(hook, event.id, self.payload(event, config.dashboard.base_url, site.name if site else None), config)

    def payload(self, event: Event, dashboard: str, site_name: str | None = None) -> Json:
        body = event.model_dump(mode="json", exclude={"id"})
        added: Json = {"site_name": site_name, "link": dashboard + event.path}
        if event.test:
            added["test"] = True
        return body | {"data": body["data"] | added}
