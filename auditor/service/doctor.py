"""Examines each thing that the monitor depends on."""

import os
from collections.abc import Awaitable
from pathlib import Path
from typing import Literal, NamedTuple

from auditor.collect.auth.credentials import saved_state
from auditor.collect.browser.executable import age_warning
from auditor.collect.collector import Collector
from auditor.config import Config, ConfigError, load_config
from auditor.config.loading import validate
from auditor.model.base import AuditorError, utcnow
from auditor.service.collectors import require_queue_extra
from auditor.store import maintenance
from auditor.text import count


class Result(NamedTuple):
    part: str
    level: Literal["ok", "info", "warning", "error"]
    text: str


async def examine(config_path: Path) -> list[Result]:
    try:
        config = load_config(config_path, "server")
    except ConfigError as error:
        level: Literal["error", "warning"] = "error" if config_path.exists() else "warning"
        return [Result("config", level, str(error)), *await _caught("browser", _browser(validate({})))]
    parts = {
        "config": _config(config),
        "browser": _browser(config),
        "database": _database(config),
        "queue": _queue(config),
    }
    return [result for part, examination in parts.items() for result in await _caught(part, examination)]


async def _caught(part: str, examination: Awaitable[list[Result]]) -> list[Result]:
    try:
        return await examination
    except AuditorError as error:
        return [Result(part, "error", str(error))]


async def _config(config: Config) -> list[Result]:
    for site in () if config.queue else config.sites:
        try:
            saved_state(site)
        except ConfigError as error:
            raise ConfigError(f"{error}. Run `auditor login {site.key}`.") from None
    results = [Result("config", "ok", f"{count(len(config.sites), 'site')}, {count(len(config.webhooks), 'webhook')}.")]
    if not config.webhooks:
        results.append(Result("alerts", "warning", "Nobody is told of a change. Add [[webhooks]]."))
    return results


async def _browser(config: Config) -> list[Result]:
    try:
        async with Collector(config) as collector:
            browser = await collector.browser()
    except AuditorError as error:
        return [
            Result("browser", "info", f"Only workers need one. {error}")
            if config.queue
            else Result("browser", "error", str(error))
        ]
    old = age_warning(browser.version, utcnow().date())
    trial = (
        "The browser knows the WebMCP trial, and needs a token."
        if browser.needs_token
        else "WebMCP has shipped: no token is needed."
    )
    results = [
        Result("browser", "warning" if old else "ok", old or f"Chromium {browser.version}."),
        Result("trial", "ok", trial),
    ]
    if os.geteuid() == 0:
        results.append(
            Result("sandbox", "warning", "As root, Chromium has no sandbox. Run the monitor as another user.")
        )
    return results


async def _database(config: Config) -> list[Result]:
    maintenance.check(config.database)
    return [
        Result("database", "ok", f"{config.database} {'is sound' if config.database.exists() else 'can be created'}.")
    ]


async def _queue(config: Config) -> list[Result]:
    if config.queue is None:
        return [Result("queue", "ok", "None: jobs run in this process.")]
    require_queue_extra()
    from auditor.service.queue import close_queue, count_workers, open_queue

    queue = open_queue(config.queue)
    try:
        workers = await count_workers(queue)
    finally:
        await close_queue(queue)
    if not workers:
        raise AuditorError("Redis answers, but no worker does. Start `auditor worker`.")
    return [Result("queue", "ok", f"Redis answers, with {count(workers, 'worker')}.")]
