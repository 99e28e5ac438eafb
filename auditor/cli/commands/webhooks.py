"""`auditor webhooks`."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path

import click
from sqlite_utils import Database

from auditor.alerts import replacing
from auditor.alerts.attempts import crashed
from auditor.alerts.errors import DeliveryError
from auditor.alerts.receivers import FORMATS
from auditor.alerts.sender import Sender
from auditor.cli.options import config_option, json_option
from auditor.cli.output import columns, marked, plain, print_json, show, show_verbatim
from auditor.cli.running import run_until_signal
from auditor.cli.stored import open_history
from auditor.config import Config, ConfigError, Webhook, load_config
from auditor.model.base import Json, utcnow
from auditor.model.deliveries import Delivery
from auditor.model.events import Event, Impact, ToolChange, ToolsChanged
from auditor.store import Store, deliveries, outbox, receivers
from auditor.store.rows import Paging
from auditor.text.deliveries import describe_outcome, describe_removal
from auditor.text.sentences import count, listing, printable

_EVERYTHING = Paging(size=10**6)


@click.group()
def webhooks() -> None:
    """Test receivers, and list, retry or move undelivered alerts."""


@webhooks.command()
@config_option
def test(config_path: Path) -> None:
    """Send a sample alert to every receiver."""
    config = load_config(config_path, "sender")
    if not config.webhooks:
        raise ConfigError(f"{config_path} has no [[webhooks]].")
    errors = run_until_signal(_test_all(config))
    rows = zip(config.webhooks, errors, strict=True)
    show(
        columns(
            [marked("failed" if error else "delivered"), plain(hook.receiver), plain(error)] for hook, error in rows
        )
    )
    if any(errors):
        raise SystemExit(1)


@webhooks.command()
@config_option
@json_option
def failed(config_path: Path, as_json: bool) -> None:
    """List the deliveries that failed, or are waiting for another try."""
    with open_history(config_path) as stored:
        undelivered = stored.read(_list_undelivered)
    if as_json:
        print_json({"schema": 1, "deliveries": undelivered})
    else:
        _show_undelivered(undelivered, stored.config)


@webhooks.command()
@click.argument("ids", nargs=-1, type=click.IntRange(1, 2**62), metavar="[ID...]")
@config_option
def retry(ids: Sequence[int], config_path: Path) -> None:
    """Send these deliveries again, or all that failed."""
    config = load_config(config_path, "sender")
    with Store(config.database, create=False) as store:
        all_sent = run_until_signal(_send_again(store, config, ids) if ids else _retry_failed(store, config))
    if not all_sent:
        raise SystemExit(1)


@webhooks.command()
@click.argument("old")
@click.argument("new")
@config_option
def move(old: str, new: str, config_path: Path) -> None:
    """Give the alerts and open incidents of a receiver that has left the config to another."""
    config = load_config(config_path, "sender")
    hooks = {hook.receiver: hook for hook in config.webhooks}
    hook = hooks[_one_of(new, hooks, "is not a receiver in the config")]
    with Store(config.database, create=False) as store:
        old = _receiver_that_left(old, store, config)
        if sites_left := asyncio.run(store.write(replacing.move, config, old, hook)):
            reason = f"the sites and tags of {hook.receiver} leave them out"
            show(plain(f"The alerts of {count(sites_left, 'site')} stay with {old}, because {reason}."))
        else:
            show(plain(f"Moved the alerts of {old} to {hook.receiver}."))
        run_until_signal(Sender(store, config).flush())
    if sites_left:
        raise SystemExit(1)


@webhooks.command()
@click.argument("old")
@config_option
def drop(old: str, config_path: Path) -> None:
    """Discard the alerts of a receiver that has left the config."""
    config = load_config(config_path, "sender")
    with Store(config.database, create=False) as store:
        old = _receiver_that_left(old, store, config)
        dropped = asyncio.run(store.write(receivers.drop, old))
    show(plain(f"Dropped {count(dropped, 'undelivered alert')} of {old}."))


def _receiver_that_left(typed: str, store: Store, config: Config) -> str:
    asyncio.run(store.write(replacing.follow_config, config))
    left = asyncio.run(store.read(receivers.unfinished)) - {hook.receiver for hook in config.webhooks}
    return _one_of(typed, left, "is not a receiver that has left the config with alerts still to come")


def _one_of(typed: str, names: Collection[str], otherwise: str) -> str:
    """Letter case matters only where two names differ in nothing else."""
    matches = [typed] if typed in names else [name for name in names if name.lower() == typed.strip().lower()]
    if len(matches) != 1:
        choices = f" Choose from {listing(sorted(names), 20)}." if names else ""
        raise click.UsageError(printable(f"{typed!r} {otherwise}.{choices}"))
    return matches[0]


async def _test_all(config: Config) -> list[str]:
    change = ToolChange(tool="test", kind="added", impact=Impact.INFO, summary="This is a test. Nothing has changed.")
    data = ToolsChanged(site="https://test.invalid", cause=None, changes=[change])
    event = Event(type="tools.changed", timestamp=utcnow(), data=data, test=True)

    async def attempt(hook: Webhook) -> str:
        sample = Delivery(id=0, receiver=hook.receiver, event=event, queued_at=event.timestamp)
        try:
            await FORMATS[hook.format].send_sample(hook, sample, config)
        except DeliveryError as error:
            return str(error)
        except Exception as error:
            return str(crashed(hook, error))
        return ""

    return await asyncio.gather(*map(attempt, config.webhooks))


async def _send_again(store: Store, config: Config, ids: Sequence[int]) -> bool:
    sender, all_sent = Sender(store, config), True
    for delivery in dict.fromkeys(ids):
        outcome = await sender.send_again(delivery)
        show(plain(f"{delivery}: {describe_outcome(outcome) if outcome else 'No delivery has this ID.'}"))
        all_sent &= outcome is not None and outcome.status == "delivered"
    await sender.flush()
    return all_sent


async def _retry_failed(store: Store, config: Config) -> bool:
    await store.write(replacing.follow_config, config)
    show(plain(f"Queued {count(await store.write(outbox.queue_again), 'message')} again."))
    await Sender(store, config).flush()
    undelivered = await store.read(_list_undelivered)
    _show_undelivered(undelivered, config)
    return all(delivery["held"] or delivery["waits_until"] for delivery in undelivered)


def _list_undelivered(db: Database) -> list[Json]:
    return deliveries.list_deliveries(db, _EVERYTHING, "undelivered").items


def _show_undelivered(undelivered: list[Json], config: Config) -> None:
    # Without its URL, the name of an unnamed receiver is not known.
    can_tell = all(hook.name or not hook.url.unset for hook in config.webhooks)
    names = {each["receiver"] for each in undelivered}
    left = names - {hook.receiver for hook in config.webhooks} if can_tell else set()
    rows = []
    for each in undelivered:
        reason = "its receiver has left the config" if each["receiver"] in left else _why_undelivered(each)
        cells = [each["id"], each["receiver"], each["type"], each["data"]["site"] or "", reason]
        rows.append([marked(each["status"]), *map(plain, cells)])
    show(columns(rows) if rows else marked("ok", "Nothing is undelivered."))
    show_verbatim(f"{receiver}: {describe_removal(receiver)}." for receiver in sorted(left))


def _why_undelivered(delivery: Json) -> str:
    if delivery["held"]:
        return "held until its mute ends"
    if delivery["waits_until"]:
        return f"waits for its group's summary, at {delivery['waits_until']:%Y-%m-%d %H:%M} UTC"
    return str(delivery["error"] or "not tried yet")
