"""Which receivers' filters match an event."""

from collections.abc import Collection

from auditor.alerts.receivers import FORMATS
from auditor.config import Config, Webhook
from auditor.model.events import Event, ToolsChanged


def receivers_of(event: Event, config: Config) -> list[Webhook]:
    hooks = [hook for hook in config.webhooks if _takes_event(hook, event)]
    if event.site is None:
        # A monitor fault is for the receivers that watch all sites, if there are any.
        return [hook for hook in hooks if watches_all(hook)] or hooks
    return [hook for hook in hooks if takes_site(hook, event.site, config)]


def watches_all(hook: Webhook) -> bool:
    return not (hook.sites or hook.tags)


def takes_site(hook: Webhook, site: str, config: Config, former_tags: Collection[str] = ()) -> bool:
    """`former_tags` are for a site that has left the config."""
    if hook.sites and site not in hook.sites:
        return False
    tags = config.sites_by_key[site].tags if site in config.sites_by_key else former_tags
    return not hook.tags or any(tag in hook.tags for tag in tags)


def _takes_event(hook: Webhook, event: Event) -> bool:
    receiver_format = FORMATS[hook.format]
    least = hook.min_class if isinstance(event.data, ToolsChanged) else receiver_format.min_severity(hook, event)
    return receiver_format.takes_type(hook, event.type) and event.level.rank >= least.rank
