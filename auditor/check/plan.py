"""Which pages `auditor check` visits, and with which settings, given its arguments, config and baseline."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from auditor.check.preview import preview_of, with_twins
from auditor.check.reports.result import CheckResult
from auditor.config import Config, ConfigError, Site, load_config
from auditor.config.loading import require_secrets, validate
from auditor.config.lookup import find_site
from auditor.config.site_list import read_site_list
from auditor.diff.baseline import Baseline, compare
from auditor.model.base import Json
from auditor.model.jobs import ExpectedTool
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Report
from auditor.text.sentences import listing
from auditor.web.urls import origin_of, path_of, short_name


@dataclass(frozen=True)
class Overrides:
    """Config keys that flags set, by section. A flag that was not given has a false value."""

    network: Json = field(default_factory=dict)
    browser: Json = field(default_factory=dict)
    site: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    config: Config
    baseline: Baseline | None = None
    """Without the pages that the flags or the preview leave out."""
    live_origin: str | None = None
    """For a preview, the origin of the site that it is a preview of."""
    notices: Sequence[str] = ()

    def ignores_on(self, url: str) -> Ignores:
        site = self._sites_by_page.get(url) or self._sites_by_origin.get(origin_of(url))
        return site.ignores if site else Ignores()

    def expected_tools(self) -> dict[PageKey, list[ExpectedTool]]:
        """The baseline's tools, for each listed page and each page that discovery may find again."""
        if self.baseline is None:
            return {}
        saved = self.baseline.pages
        if self.live_origin:
            saved = [page.moved_to(self.config.sites[0].origin) for page in saved]
        keys = {page.key for page in saved} | _targets(self.config.sites)
        origins = {origin_of(key.url) for key in _targets(self.config.sites)}
        return {key: self.baseline.expected_on(key, self.ignores_on(key.url), origins) for key in keys}

    def result(self, reports: Sequence[Report]) -> CheckResult:
        checked = [(report, self.ignores_on(report.url)) for report in reports]
        live = {origin for site in self.config.sites for origin in site.live_origins}
        return CheckResult(
            reports,
            compare(self.baseline, checked) if self.baseline else None,
            self.notices,
            redirected_to_live=[report.key for report in reports if origin_of(report.final_url or "") in live],
        )

    @cached_property
    def _sites_by_page(self) -> dict[str, Site]:
        return _by_listed_page(self.config.sites)

    @cached_property
    def _sites_by_origin(self) -> dict[str, Site]:
        # In reverse, so that the first of several sites on one origin wins.
        return {site.origin: site for site in reversed(self.config.sites)}


def make_plan(
    pages: Sequence[str],
    config_path: Path | None,
    baseline: Baseline | None,
    overrides: Overrides,
    *,
    sites_file: Path | None = None,
    site_name: str | None = None,
    base_url: str | None = None,
    send_credentials: bool = False,
) -> Plan:
    base = load_config(config_path) if config_path else validate({})
    network = validate({"network": _given(overrides.network)}).network
    all_sites = _listed_sites(sites_file, base) if sites_file else _sites(pages, base, baseline, config_path)
    chosen = [find_site(site_name, all_sites, "is not one of the sites")] if site_name else all_sites
    config = Config(
        network=base.network.model_copy(update={key: getattr(network, key) for key in network.model_fields_set}),
        browser=base.browser.model_copy(update=_given(overrides.browser)),
        sites=[site.model_copy(update=_given(overrides.site)) for site in chosen],
    )
    if baseline and site_name:
        others = _targets(all_sites) - _targets(chosen)
        baseline = _without(baseline, others, _origins(all_sites) - _origins(chosen))
    plan = Plan(config, baseline)
    if base_url:
        plan = _on_preview(plan, base_url, send_credentials=send_credentials)
    elif baseline and pages and not _origins(chosen) & with_twins(_saved_origins(baseline)):
        # Pages that match a baseline only by their paths are a preview too.
        sites = [site.as_preview_of(with_twins(_saved_origins(baseline))) for site in config.sites]
        plan = replace(plan, config=Config(network=config.network, browser=config.browser, sites=sites))
    # Only now, so that a pull request needs no secret of a site that it does not check or log in to.
    require_secrets(plan.config.network, str(config_path), ["network"])
    for original, site in zip(chosen, plan.config.sites, strict=True):
        require_secrets(site, f"{config_path}: {original.key}")
    return plan


def _given(flags: Json) -> Json:
    return {key: value for key, value in flags.items() if value}


def _sites(pages: Sequence[str], base: Config, baseline: Baseline | None, config_path: Path | None) -> list[Site]:
    """The pages that were named, else the config's sites, else the baseline's pages."""
    if pages:
        return _sites_for(pages, base)
    if base.sites:
        return base.sites
    if baseline is None:
        raise ConfigError(f"{config_path} has no site; name a page, or add [[sites]].")
    if saved := list(dict.fromkeys(page.url for page in baseline.pages if not page.scenario)):
        return _sites_for(saved, base)
    raise ConfigError("The baseline has no page that can be checked without its config; add --config.")


def _listed_sites(path: Path, base: Config) -> list[Site]:
    """A site that is in the config too has its settings from there, and any other has the defaults."""
    sites = []
    for listed in map(Site.model_validate, read_site_list(path)):
        settings = base.sites_by_key.get(listed.key, base.defaults)
        keys = settings.model_fields_set - listed.model_fields_set
        sites.append(listed.model_copy(update={key: getattr(settings, key) for key in keys}))
    return sites


def _sites_for(pages: Sequence[str], base: Config) -> list[Site]:
    """Each page gets the settings of the site that lists it, else of a site on its origin, else the defaults."""
    by_page = _by_listed_page(base.sites)
    by_origin = {site.origin: site for site in base.sites}
    defaults = {key: getattr(base.defaults, key) for key in base.defaults.model_fields_set}
    groups: dict[str, tuple[Site, list[str]]] = {}
    for page in pages:
        origin = origin_of(page)
        site = by_page.get(page) or by_origin.get(origin) or Site.model_construct(**defaults, url=f"{origin}/")
        _, urls = groups.setdefault(site.key, (site, []))
        urls.append(page)
    return [site.narrowed_to(urls) for site, urls in groups.values()]


def _by_listed_page(sites: Sequence[Site]) -> dict[str, Site]:
    """Without pages on another origin than their site, for which that site's credentials are not meant."""
    return {key.url: site for site in sites for key in site.targets if origin_of(key.url) == site.origin}


def _on_preview(plan: Plan, base_url: str, *, send_credentials: bool) -> Plan:
    if len(plan.config.sites) > 1:
        raise ConfigError(f"A preview is of one site. Pick one with --site: {_names(plan.config.sites)}.")
    (site,) = plan.config.sites
    origin = origin_of(base_url)
    if path_of(base_url) not in ("/", path_of(site.url)):
        raise ConfigError(f"--base-url takes an origin with no path, like {origin}. The pages keep their paths.")
    if origin == site.origin:
        return plan
    preview = preview_of(site, origin, send_credentials=send_credentials)
    notices = [f"{key} is not checked on the preview: {reason}." for key, reason in preview.left_out.items()]
    if len(preview.left_out) == len(site.targets):
        raise ConfigError("\n".join(notices))
    if site.has_credentials and not send_credentials:
        notices.append(
            f"The credentials of {short_name(site.url)} are not sent to the preview. "
            "Add --send-credentials if it needs them and you trust it."
        )
    listed = (origin_of(key.url) for key in site.targets)
    live = with_twins([site.origin, *listed, *_saved_origins(plan.baseline)]) - {origin}
    return replace(
        plan,
        config=Config(
            network=plan.config.network, browser=plan.config.browser, sites=[preview.site.as_preview_of(live)]
        ),
        baseline=plan.baseline and _without(plan.baseline, preview.left_out.keys()),
        live_origin=site.origin,
        notices=notices,
    )


def _without(baseline: Baseline, keys: Collection[PageKey], origins: Collection[str] = ()) -> Baseline:
    pages = [page for page in baseline.pages if page.key not in keys and origin_of(page.url) not in origins]
    return Baseline(schema=1, pages=pages)


def _targets(sites: Sequence[Site]) -> set[PageKey]:
    return {key for site in sites for key in site.targets}


def _origins(sites: Sequence[Site]) -> set[str]:
    return {site.origin for site in sites}


def _saved_origins(baseline: Baseline | None) -> set[str]:
    return {origin for page in baseline.pages for origin in page.origins} if baseline else set()


def _names(sites: Sequence[Site]) -> str:
    return listing(short_name(site.url) for site in sites)
