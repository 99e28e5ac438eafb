"""`auditor check`."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import click
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from auditor.check import audit, survey
from auditor.check.baseline_file import read_baseline, write_baseline
from auditor.check.plan import Overrides, Plan, make_plan
from auditor.check.reports.annotations import annotations
from auditor.check.reports.junit import write_junit
from auditor.check.reports.markdown import markdown_report
from auditor.check.reports.result import CheckResult
from auditor.cli.check_report import failures_and_notices, show_call_results, show_conclusion, show_result
from auditor.cli.options import DURATION, FILE, Url, json_option
from auditor.cli.output import marked, print_csv, print_json, stderr
from auditor.cli.running import run_until_signal
from auditor.cli.survey_report import show_survey
from auditor.config import ConfigError
from auditor.model.base import utcnow
from auditor.model.page_key import PageKey
from auditor.model.report import Report, Severity
from auditor.text.terminal import in_github_actions
from auditor.web.chromium import age_warning

_LEVELS = click.Choice(["error", "warning", "info", "never"], case_sensitive=False)
_PAGE = Url(for_a_file="For a list of sites, use --sites {}. For other files, see --config and --baseline.")
_MAX_SITES_IN_FULL = 3


@click.command()
@click.argument("urls", nargs=-1, type=_PAGE, metavar="[URL...]")
@click.option("--sites", "sites_file", type=FILE, help="Check the sites in this text or CSV file, and rank them.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a row for each site, the worst first.")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request or a CI summary.")
@click.option("--junit", type=FILE, help="Also write JUnit XML to this file.")
@click.option("--fail-on", type=_LEVELS, default="error", show_default=True, help="The lowest severity that exits 1.")
@click.option(
    "--baseline", type=FILE, help="Exit 1 on a breaking change since this file. With no URL, check its pages."
)
@click.option("--save-baseline", type=FILE, help="Save the tools to this file.")
@click.option(
    "--config", "config_path", type=FILE, help="Use this config's logins and contracts. With no URL, check its sites."
)
@click.option("--site", metavar="SITE", help="Check only this site of the config or the baseline.")
@click.option("--base-url", type=Url(), help="Check the site's pages, contracts and calls on this preview origin.")
@click.option("--send-credentials", is_flag=True, help="Send the site's headers and login to the preview too.")
@click.option("--force", is_flag=True, help="Force WebMCP on, for a preview host that has no token.")
@click.option("--wait", type=DURATION, help="Watch each page for at least this long after its load, as in 5s.")
@click.option("--smoke", is_flag=True, help="Call each read-only tool whose input follows from its schema.")
@click.option("--show-results", is_flag=True, help="Print each call's result, for writing a journey.")
@click.option("--browser", metavar="PATH", help="The Chromium or Chrome to use.")
@click.option("--next-browser", metavar="PATH", help="Also visit in this newer browser, and warn of what breaks there.")
@click.option("--connect-to", multiple=True, metavar="HOST:PORT:HOST2:PORT2", help="Connect elsewhere, as in curl.")
@click.option("--ca-file", type=FILE, help="Trust this CA too.")
@click.option("--trial-key", multiple=True, metavar="BASE64", help="Trust tokens under this Ed25519 key too.")
def check(
    urls: Sequence[str],
    sites_file: Path | None,
    as_json: bool,
    as_csv: bool,
    markdown: bool,
    junit: Path | None,
    fail_on: str,
    baseline: Path | None,
    save_baseline: Path | None,
    config_path: Path | None,
    site: str | None,
    base_url: str | None,
    send_credentials: bool,
    force: bool,
    wait: timedelta | None,
    smoke: bool,
    show_results: bool,
    browser: str | None,
    next_browser: str | None,
    connect_to: Sequence[str],
    ca_file: Path | None,
    trial_key: Sequence[str],
) -> None:
    """Audit these pages now. Needs no config or database."""
    if as_json + markdown + as_csv + show_results > 1:
        raise click.UsageError("Choose one of --json, --markdown, --csv and --show-results.")
    if urls and sites_file:
        raise click.UsageError("Name pages or give --sites, not both.")
    if not (urls or sites_file or config_path or baseline):
        needs_pages = "--base-url needs the pages to check: add --config or --baseline."
        raise click.UsageError(needs_pages if base_url else "Name a page, as in `auditor check shop.example`.")
    if send_credentials and not base_url:
        raise click.UsageError("--send-credentials is for a preview; add --base-url.")
    pages = list(dict.fromkeys(urls))
    overrides = Overrides(
        network={"connect_to": list(connect_to), "ca_file": ca_file, "trial_keys": list(trial_key)},
        browser={"path": browser, "next": next_browser},
        site={"wait": wait, "smoke": smoke},
    )
    plan = make_plan(
        pages,
        config_path,
        read_baseline(baseline) if baseline else None,
        overrides,
        sites_file=sites_file,
        site_name=site,
        base_url=base_url,
        send_credentials=send_credentials,
    )
    result = plan.result(_in_order(_audit(plan, force, show_results), pages))
    threshold = None if fail_on == "never" else Severity(fail_on)
    try:
        _print(result, plan, as_json=as_json, as_csv=as_csv, markdown=markdown, is_survey=bool(sites_file))
    finally:
        # The files are wanted even if the output could not be written.
        if junit:
            write_junit(junit, result, threshold, plan)
        if result.comparison and len(result.comparison.not_in_baseline) == len(result.reports):
            raise ConfigError(f"{baseline} has none of these pages, by URL or by path.")
        if save_baseline:
            write_baseline(save_baseline, result.reports, plan.live_origin)
    raise SystemExit(int(result.fails(threshold)))


def _audit(plan: Plan, force: bool, show_results: bool) -> list[Report]:
    # The first result of each call. They are printed afterwards, so that the progress bar does not mix with them.
    results: dict[str, str] = {}
    parts = ("Auditing", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*parts, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("")

        def show_progress(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        on_result = results.setdefault if show_results else None
        work = audit.check(
            plan.config, show_progress, forced=force, expected=plan.expected_tools(), on_result=on_result
        )
        reports = run_until_signal(work)
    show_call_results(results)
    return reports


def _in_order(reports: list[Report], pages: Sequence[str]) -> list[Report]:
    """In the order in which the pages were named."""
    places = {PageKey(page): place for place, page in enumerate(pages)}
    return sorted(reports, key=lambda report: places.get(report.key, len(places)))


def _print(result: CheckResult, plan: Plan, *, as_json: bool, as_csv: bool, markdown: bool, is_survey: bool) -> None:
    if as_json:
        baseline = {"baseline": result.comparison} if result.comparison else {}
        print_json({"schema": 1, "pages": result.reports, **baseline})
    elif as_csv:
        print_csv(survey.COLUMNS, (each.row() for each in survey.ranked(plan.config.sites, result.reports)))
    elif markdown:
        click.echo(markdown_report(result))
    elif is_survey or len(plan.config.sites) > _MAX_SITES_IN_FULL:
        show_survey(survey.ranked(plan.config.sites, result.reports))
        show_conclusion(result)
    else:
        show_result(result)
    # The other formats include these lines.
    lines = failures_and_notices(result) if as_json or as_csv else []
    if old_browser := age_warning(result.reports[0].browser, utcnow().date()):
        lines.append(marked("warning", old_browser))
    for line in lines:
        stderr.print(line, soft_wrap=True)
    if in_github_actions():
        for annotation in annotations(result):
            click.echo(annotation, err=True)
