"""`auditor check`."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import click
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from auditor.cli.baseline_file import read_baseline, write_baseline
from auditor.cli.options import DURATION, FILE, json_option
from auditor.cli.output import marked, plain, print_json, show, show_changes, stderr
from auditor.cli.reports.markdown import markdown_report
from auditor.cli.reports.terminal import show_reports
from auditor.cli.running import run_until_signal
from auditor.collect.browser.executable import age_warning
from auditor.config import Config, ConfigError, Site, load_config
from auditor.config.loading import validate
from auditor.diff.baseline import Comparison, compare
from auditor.model.base import Json, utcnow
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Report, Severity
from auditor.parsing.urls import normalize_url, origin_of
from auditor.service import check as service

_LEVELS = click.Choice(["error", "warning", "info", "never"], case_sensitive=False)


@click.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request or a CI summary.")
@click.option("--fail-on", type=_LEVELS, default="error", show_default=True, help="The least finding that exits 1.")
@click.option("--baseline", type=FILE, help="Compare with this file, and exit 1 on a breaking change.")
@click.option("--save-baseline", type=FILE, help="Save the tools to this file.")
@click.option("--force", is_flag=True, help="Force WebMCP on, for a preview host that has no token.")
@click.option(
    "--config", "config_path", type=FILE, help="Use this config's logins and contracts; with no URL, its sites."
)
@click.option("--browser", metavar="PATH", help="The Chromium or Chrome to use.")
@click.option("--next-browser", metavar="PATH", help="Also visit in this newer browser, and warn of what breaks there.")
@click.option("--wait", type=DURATION, help="Watch each page for at least this long after its load, as in 5s.")
@click.option("--smoke", is_flag=True, help="Call each read-only tool whose input follows from its schema.")
@click.option("--connect-to", multiple=True, metavar="HOST:PORT:HOST2:PORT2", help="Connect elsewhere, as in curl.")
@click.option("--ca-file", type=FILE, help="Trust this CA too.")
@click.option("--trial-key", multiple=True, metavar="BASE64", help="Trust tokens under this Ed25519 key too.")
def check(
    urls: Sequence[str],
    as_json: bool,
    markdown: bool,
    fail_on: str,
    baseline: Path | None,
    save_baseline: Path | None,
    force: bool,
    config_path: Path | None,
    browser: str | None,
    next_browser: str | None,
    wait: timedelta | None,
    smoke: bool,
    connect_to: Sequence[str],
    ca_file: Path | None,
    trial_key: Sequence[str],
) -> None:
    """Audit these pages now. Needs no config or database."""
    if as_json and markdown:
        raise click.UsageError("Choose --json or --markdown.")
    if not (urls or config_path):
        raise click.UsageError("Name a page, as in `auditor check shop.example`.")
    try:
        pages = list(dict.fromkeys(map(normalize_url, urls)))
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    network = {"connect_to": list(connect_to), "ca_file": ca_file, "trial_keys": list(trial_key)}
    config = _config(
        config_path, pages, network, {"path": browser, "next": next_browser}, {"wait": wait, "smoke": smoke}
    )
    saved = read_baseline(baseline) if baseline else None
    reports = _audit(config, force)
    order = {PageKey(page): place for place, page in enumerate(pages)}
    reports.sort(key=lambda report: order.get(report.key, len(order)))
    comparison = compare(saved, [(report, _ignores(config, report)) for report in reports]) if saved else None
    _print(reports, comparison, as_json, markdown)
    if comparison and len(comparison.not_in_baseline) == len(reports):
        raise ConfigError(f"{baseline} has none of these pages, by URL or by path.")
    if save_baseline:
        write_baseline(save_baseline, reports)
    failed = fail_on != "never" and any(report.has(Severity(fail_on)) for report in reports)
    raise SystemExit(int(failed or bool(comparison and comparison.breaks)))


def _config(path: Path | None, pages: list[str], network: Json, browser: Json, site_keys: Json) -> Config:
    flags = validate({"network": _given(network)}).network
    base = load_config(path, "checker") if path else validate({})
    if not (pages or base.sites):
        raise ConfigError(f"{path} has no site; name a page, or add [[sites]].")
    sites = _sites_for(pages, base) if pages else base.sites
    return Config(
        network=base.network.model_copy(update={key: getattr(flags, key) for key in flags.model_fields_set}),
        browser=base.browser.model_copy(update=_given(browser)),
        sites=[site.model_copy(update=_given(site_keys)) for site in sites],
    )


def _given(flags: Json) -> Json:
    return {key: value for key, value in flags.items() if value}


def _sites_for(pages: list[str], base: Config) -> list[Site]:
    """A site for each origin, with the settings of the configured site there, else with the defaults."""
    by_origin = defaultdict(list)
    for page in pages:
        by_origin[origin_of(page)].append(page)
    configured = {site.origin: site for site in base.sites}
    defaults = {key: getattr(base.defaults, key) for key in base.defaults.model_fields_set}
    return [
        (configured.get(origin) or Site.model_construct(**defaults, url=f"{origin}/")).narrowed_to(urls)
        for origin, urls in by_origin.items()
    ]


def _ignores(config: Config, report: Report) -> Ignores:
    return next((site.ignores for site in config.sites if site.origin == origin_of(report.url)), Ignores())


def _audit(config: Config, force: bool) -> list[Report]:
    parts = ("Auditing", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*parts, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("")
        audit = service.check(config, lambda done, total: bar.update(task, completed=done, total=total), forced=force)
        reports = run_until_signal(audit)
    if warning := age_warning(reports[0].browser, utcnow().date()):
        stderr.print(marked("warning", warning))
    return reports


def _print(reports: list[Report], comparison: Comparison | None, as_json: bool, markdown: bool) -> None:
    if as_json:
        print_json({"schema": 1, "pages": reports} | ({"baseline": comparison} if comparison else {}))
    elif markdown:
        click.echo(markdown_report(reports, comparison))
    else:
        show_reports(reports)
        if comparison:
            show("", plain("Against the baseline" + ("" if comparison.changes else ": no tool changed"), "bold"))
            show_changes(comparison.changes)
            show(*(plain(f"Not in the baseline: {page}", "dim") for page in comparison.not_in_baseline))
            show(*(plain(f"Not compared: {page}", "dim") for page in comparison.not_checked))
