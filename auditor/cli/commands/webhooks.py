"""`auditor webhooks`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import click
from sqlite_utils import Database

from auditor.alerts.errors import DeliveryError
from auditor.alerts.routing import pagers
from auditor.alerts.sender import Sender
from auditor.alerts.transport import deliver
from auditor.cli.options import config_option, json_option
from auditor.cli.output import columns, marked, plain, print_json, show
from auditor.cli.running import run_until_signal
from auditor.cli.stored import open_history
from auditor.config import Config, ConfigError, Webhook, load_config
from auditor.model.base import Json, utcnow
from auditor.model.events import Event, Impact, ToolChange, ToolsChanged
from auditor.store import Store, history, outbox
from auditor.store.rows import Paging
from auditor.text.sentences import count

_EVERYTHING = Paging(size=10**6)


@click.group()
def webhooks() -> None:
    """Test receivers, and list or retry failed deliveries."""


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
        _show_undelivered(undelivered)


@webhooks.command()
@click.argument("ids", nargs=-1, type=click.IntRange(1, 2**62), metavar="[ID...]")
@config_option
def retry(ids: Sequence[int], config_path: Path) -> None:
    """Send these deliveries again, or all that failed."""
    queued, undelivered = run_until_signal(_retry(load_config(config_path, "sender"), ids))
    show(plain(f"Queued {count(queued, 'message')} again."))
    _show_undelivered(undelivered)
    some_ids_unknown = queued < len(set(ids))
    if some_ids_unknown or any(not delivery["held"] for delivery in undelivered):
        raise SystemExit(1)


async def _test_all(config: Config) -> list[str]:
    change = ToolChange(tool="test", kind="added", impact=Impact.INFO, summary="This is a test. Nothing has changed.")
    event = Event.of("tools.changed", utcnow(), ToolsChanged(site="https://test.invalid", cause=None, changes=[change]))
    sample = event.model_copy(update={"test": True})

    async def attempt(hook: Webhook) -> str:
        try:
            await deliver(hook, [sample], config)
            if hook.is_pager:
                await deliver(hook, [sample], config, ends_incident=True)
        except DeliveryError as error:
            return str(error)
        return ""

    return await asyncio.gather(*map(attempt, config.webhooks))


async def _retry(config: Config, ids: Sequence[int]) -> tuple[int, list[Json]]:
    with Store(config.database, create=False) as store:
        queued = await store.write(outbox.send_again, ids or None, pagers(config))
        await Sender(store, config).flush()
        return queued, await store.read(_list_undelivered)


def _list_undelivered(db: Database) -> list[Json]:
    deliveries = history.list_deliveries(db, _EVERYTHING, "undelivered").items
    held = outbox.held_ids(db, [delivery["id"] for delivery in deliveries])
    return [delivery | {"held": delivery["id"] in held} for delivery in deliveries]


def _show_undelivered(deliveries: list[Json]) -> None:
    rows = []
    for each in deliveries:
        reason = "held until its mute ends" if each["held"] else each["error"] or "not tried yet"
        cells = [each["id"], each["receiver"], each["type"], each["data"]["site"] or "", reason]
        rows.append([marked(each["status"]), *map(plain, cells)])
    show(columns(rows) if rows else marked("ok", "Nothing is undelivered."))
