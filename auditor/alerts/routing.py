"""Which receivers want an event, and which pending events make one chat message. Pure."""

from collections.abc import Sequence

from auditor.config import Config, Webhook
from auditor.model.events import Event, Impact, ToolsChanged
from auditor.store.outbox import Delivery


def receivers_of(event: Event, config: Config) -> list[str]:
    hooks = [hook for hook in config.webhooks if _wants_kind(hook, event)]
    if event.site is None:
        # The monitor's own fault is for those who watch everything, if anyone does.
        hooks = [hook for hook in hooks if not (hook.sites or hook.tags)] or hooks
    else:
        site = config.sites_by_key.get(event.site)
        tags = set(site.tags if site else [])
        hooks = [h for h in hooks if (not h.sites or event.site in h.sites) and (not h.tags or tags & set(h.tags))]
    return [hook.receiver for hook in hooks]


def _wants_kind(hook: Webhook, event: Event) -> bool:
    least = hook.min_class if isinstance(event.level, Impact) else hook.min_severity
    return (not hook.events or event.type in hook.events) and event.level.rank >= least.rank


def joined_with_first(pending: Sequence[Delivery]) -> list[Delivery]:
    """The oldest delivery, and those that tell the same change of tools on other sites.

    None overtakes an earlier event of its own site.
    """
    first, *later = pending
    joined, passed = [first], {first.event.site}
    for delivery in later if first.event.type == "tools.changed" else []:
        if delivery.event.site not in passed and _gist(delivery.event) == _gist(first.event):
            joined.append(delivery)
        passed.add(delivery.event.site)
    return joined


def _gist(event: Event) -> object:
    if not isinstance(event.data, ToolsChanged):
        return None
    return event.data.cause, [(each.tool, each.kind, each.impact, each.differences) for each in event.data.changes]
