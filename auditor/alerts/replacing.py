"""When the config's receivers change: which new one takes over the alerts of one that has left.

Whatever decides that, a site's alerts move only to a receiver whose `sites` and `tags` take that site.
"""

import logging
from collections.abc import Callable

from sqlite_utils import Database

from auditor.alerts.receivers import FORMATS
from auditor.alerts.routing import takes_site, watches_all
from auditor.config import Config, Webhook
from auditor.model.base import AuditorError, canonical, utcnow
from auditor.model.deliveries import KnownReceiver
from auditor.store import receivers
from auditor.text.deliveries import describe_removal

log = logging.getLogger(__name__)

# A receiver has replaced another if they, and no others, agree in one of these. The surest comes first.
_LIKENESSES: tuple[Callable[[KnownReceiver], object], ...] = (
    lambda each: (each.destination, FORMATS[each.format].tracks_incidents),
    lambda each: (each.format, each.audience, each.filters),
    lambda each: (each.format, each.audience),
)


def is_out_of_date(db: Database, config: Config) -> bool:
    return bool(_changed(db, config)) or removed(db, config) != _listed_as_removed(db)


def removed(db: Database, config: Config) -> set[str]:
    """The receivers that have left the config while alerts wait for them."""
    return receivers.with_pending(db) - {hook.receiver for hook in config.webhooks}


def is_current(db: Database, hook: Webhook) -> bool:
    """False if another process has a newer config, in which the name may be another client's."""
    return receivers.known(db).get(hook.receiver) == _described(hook)


def follow_config(db: Database, config: Config) -> None:
    if changed := _changed(db, config):
        _adopt(db, config, changed)
    left, listed = removed(db, config), _listed_as_removed(db)
    for receiver in left - listed:
        receivers.note_failure(db, receiver, describe_removal(receiver), utcnow())
    for receiver in listed - left:
        receivers.note_success(db, receiver)


def move(db: Database, config: Config, old: str, hook: Webhook) -> int:
    """Gives the alerts of a receiver that has left to this one. Returns how many sites' alerts it may not have."""
    known = receivers.known(db).get(old)
    if known and FORMATS[known.format].tracks_incidents != FORMATS[hook.format].tracks_incidents:
        raise AuditorError(f"The alerts of a {known.format} receiver cannot be sent as {hook.format}.")
    taken, others = _divide_sites(db, config, old, hook)
    receivers.move(db, old, hook.receiver, taken)
    receivers.start_afresh(db, hook.receiver)
    if not others:
        receivers.forget(db, old)
    return len(others)


def _adopt(db: Database, config: Config, changed: list[Webhook]) -> None:
    known, new = receivers.known(db), list[Webhook]()
    for hook in changed:
        before = known.get(hook.receiver)
        if before is None:
            # One that has alerts already is not new, and so takes no other's place.
            new += [] if receivers.sites_of(db, hook.receiver) else [hook]
        elif before.destination != _described(hook).destination and _set_aside(db, config, hook, before):
            new.append(hook)
        receivers.remember(db, _described(hook))

    configured = {hook.receiver for hook in config.webhooks}
    left = [each for name, each in receivers.known(db).items() if name not in configured]
    for likeness in _LIKENESSES:
        for old in list(left):
            alike = [hook for hook in new if likeness(_described(hook)) == likeness(old)]
            if len(alike) == 1 and sum(likeness(other) == likeness(old) for other in left) == 1:
                log.info("%s takes the place of the receiver %s.", alike[0].receiver, old.receiver)
                move(db, config, old.receiver, alike[0])
                left.remove(old)
                new.remove(alike[0])
    for name in {old.receiver for old in left} - receivers.unfinished(db):
        receivers.forget(db, name)


def _set_aside(db: Database, config: Config, hook: Webhook, before: KnownReceiver) -> bool:
    """For a name with a new destination, which may be another client's. Returns whether it has lost any alerts."""
    taken, others = _divide_sites(db, config, hook.receiver, hook)
    if FORMATS[before.format].tracks_incidents != FORMATS[hook.format].tracks_incidents:
        others += taken
    if others:
        former = f"{hook.receiver}-{before.destination[-8:]}"
        receivers.move(db, hook.receiver, former, others)
        receivers.remember(db, before.model_copy(update={"receiver": former}))
    receivers.start_afresh(db, hook.receiver)
    return bool(others)


def _divide_sites(db: Database, config: Config, old: str, hook: Webhook) -> tuple[list[str | None], list[str | None]]:
    """The sites of a receiver's alerts: those that the hook takes, and the others."""
    takes_faults = watches_all(hook) or not any(map(watches_all, config.webhooks))
    sites = receivers.sites_of(db, old)
    taken = {site for site, tags in sites.items() if (takes_site(hook, site, config, tags) if site else takes_faults)}
    return list(taken), list(sites.keys() - taken)


def _changed(db: Database, config: Config) -> list[Webhook]:
    known = receivers.known(db)
    return [hook for hook in config.webhooks if known.get(hook.receiver) != _described(hook)]


def _listed_as_removed(db: Database) -> set[str]:
    return {receiver for receiver, error in receivers.errors(db).items() if error == describe_removal(receiver)}


def _described(hook: Webhook) -> KnownReceiver:
    return KnownReceiver(
        receiver=hook.receiver,
        format=hook.format,
        destination=hook.url_hash + hook.account,
        audience=canonical([sorted(hook.sites), sorted(hook.tags)]),
        filters=canonical(hook.model_dump(include={"events", "min_class", "min_severity"}, exclude_defaults=True)),
    )
