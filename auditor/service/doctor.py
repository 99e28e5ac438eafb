"""Checks the config, the browsers, the database and the queue."""

import os
from collections.abc import Awaitable
from pathlib import Path
from typing import Literal, NamedTuple

from auditor.collect.auth.credentials import saved_state
from auditor.collect.browser.executable import INSTALL, choose_browser
from auditor.collect.collector import Collector
from auditor.config import Config, ConfigError, load_config
from auditor.config.loading import validate
from auditor.model.base import AuditorError, utcnow
from auditor.model.evidence import BrowserInfo
from auditor.service.collectors import require_queue_extra
from auditor.store import maintenance
from auditor.text.sentences import count
from auditor.web.chromium import AFTER_TRIAL_ADVICE, age_warning, major, trial_end_note


class Result(NamedTuple):
    part: str
    level: Literal["ok", "info", "warning", "error"]
    text: str


async def examine(config_path: Path) -> list[Result]:
    try:
        config = load_config(config_path, "server")
    except ConfigError as error:
        level: Literal["error", "warning"] = "error" if config_path.exists() else "warning"
        return [Result("config", level, str(error)), *await _results_or_error("browser", _browsers(validate({})))]
    parts = {
        "config": _config(config),
        "browser": _browsers(config),
        "database": _database(config),
        "queue": _queue(config),
    }
    return [result for part, check in parts.items() for result in await _results_or_error(part, check)]


async def _results_or_error(part: str, check: Awaitable[list[Result]]) -> list[Result]:
    try:
        return await check
    except AuditorError as error:
        return [Result(part, "error", str(error))]


async def _config(config: Config) -> list[Result]:
    # With a queue, only the workers need the saved sessions.
    local_sites = [] if config.queue else config.sites
    for site in local_sites:
        try:
            saved_state(site)
        except ConfigError as error:
            raise ConfigError(f"{error}. Run `auditor login {site.key}`.") from None
    results = [Result("config", "ok", f"{count(len(config.sites), 'site')}, {count(len(config.webhooks), 'webhook')}.")]
    if not config.webhooks:
        results.append(Result("alerts", "warning", "There is no receiver, so no alert is sent. Add [[webhooks]]."))
    return results


async def _browsers(config: Config) -> list[Result]:
    try:
        browser = await _start_browser(config)
    except AuditorError as error:
        return [_browser_fault("browser", error, config), *await _next_browser(config, None)]
    choice = choose_browser(config.browser.path)
    location = choice.path or "Playwright's download"
    results = [Result("browser", "ok", f"Chromium {browser.version}: {location}, because {choice.reason}.")]
    results += [Result("browser", "info", f"Skipped {path}: {fault}.") for path, fault in choice.skipped.items()]
    if warning := age_warning(browser.version, utcnow().date()):
        results.append(Result("version", "warning", warning))
    results.append(_trial(browser, config))
    results += await _next_browser(config, browser)
    if os.geteuid() == 0:
        results.append(
            Result("sandbox", "warning", "As root, Chromium has no sandbox. Run the monitor as another user.")
        )
    return results


def _trial(browser: BrowserInfo, config: Config) -> Result:
    if not config.browser.needs_token:
        return Result("trial", "ok", "The config says that no token is needed, so none is checked.")
    if not browser.needs_token:
        return Result("trial", "ok", "WebMCP has shipped: no token is needed.")
    if note := trial_end_note(browser.version, utcnow().date()):
        return Result("trial", "warning", f"{note} {AFTER_TRIAL_ADVICE}")
    return Result("trial", "ok", "The browser knows the WebMCP trial, and needs a token.")


async def _next_browser(config: Config, current: BrowserInfo | None) -> list[Result]:
    path = config.browser.next
    if not path:
        return []
    as_current = config.browser.model_copy(update={"path": path, "next": None})
    try:
        browser = await _start_browser(config.model_copy(update={"browser": as_current}))
    except AuditorError as error:
        # That advice is about the main browser.
        cause = str(error).removesuffix(INSTALL).strip()
        return [_browser_fault("next browser", f"{cause} Check [browser] next in the config.", config)]
    if current and major(browser.version) <= major(current.version):
        text = (
            f"Chromium {browser.version} at {path} is not newer than {major(current.version)}, so it cannot warn of "
            "what is coming. Set [browser] next to a newer one, such as Chrome Beta."
        )
        return [Result("next browser", "warning", text)]
    return [Result("next browser", "ok", f"Chromium {browser.version}: {path}. It starts, and knows WebMCP.")]


async def _start_browser(config: Config) -> BrowserInfo:
    async with Collector(config) as collector:
        return await collector.browser()


def _browser_fault(part: str, fault: object, config: Config) -> Result:
    if config.queue:
        return Result(part, "info", f"Only workers need one. {fault}")
    return Result(part, "error", str(fault))


async def _database(config: Config) -> list[Result]:
    maintenance.check(config.database)
    return [
        Result("database", "ok", f"{config.database} {'is intact' if config.database.exists() else 'can be created'}.")
    ]


async def _queue(config: Config) -> list[Result]:
    if config.queue is None:
        return [Result("queue", "ok", "None: jobs run in this process.")]
    require_queue_extra()
    from auditor.service.queue.coordinator import close_queue, count_workers, open_queue

    queue = open_queue(config.queue)
    try:
        workers = await count_workers(queue)
    finally:
        await close_queue(queue)
    if not workers:
        raise AuditorError("Redis answers, but no worker does. Start `auditor worker`.")
    return [Result("queue", "ok", f"Redis answers, with {count(workers, 'worker')}.")]
