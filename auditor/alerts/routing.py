"""Which receivers' filters match an event."""

from auditor.config import Config, Webhook
from auditor.model.events import Event, EventType, FindingEvent, ToolsChanged
from auditor.model.report import Severity


def receivers_of(event: Event, config: Config) -> list[Webhook]:
    hooks = [hook for hook in config.webhooks if takes_type(hook, event.type) and _takes_level(hook, event)]
    if event.site is None:
        # A monitor fault is for the receivers that watch all sites, if there are any.
        return [hook for hook in hooks if not (hook.sites or hook.tags)] or hooks
    site = config.sites_by_key.get(event.site)
    return [hook for hook in hooks if _takes_site(hook, event.site, site.tags if site else [])]


def pagers(config: Config) -> list[str]:
    return [hook.receiver for hook in config.webhooks if hook.is_pager]


def takes_type(hook: Webhook, event_type: EventType) -> bool:
    if not hook.is_pager:
        return not hook.events or event_type in hook.events
    if event_type == "finding.resolved":
        # It pages nobody, and without it an incident would never end.
        return True
    if hook.events:
        return event_type in hook.events
    return event_type == "finding.opened" or (event_type == "tools.changed" and "min_class" in hook.model_fields_set)


def _takes_level(hook: Webhook, event: Event) -> bool:
    if isinstance(event.data, ToolsChanged):
        return event.level.rank >= hook.min_class.rank
    if hook.is_pager and isinstance(event.data, FindingEvent) and "min_severity" not in hook.model_fields_set:
        return event.level is Severity.ERROR
    return event.level.rank >= hook.min_severity.rank


def _takes_site(hook: Webhook, site: str, tags: list[str]) -> bool:
    if hook.sites and site not in hook.sites:
        return False
    return not hook.tags or any(tag in hook.tags for tag in tags)
