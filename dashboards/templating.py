"""The templates, and the filters that they use. The dashboard and the report share them."""

import operator
import shlex
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditor.config import Config
from auditor.diff.tools import MAX_DIFFERENCES
from auditor.model.base import Json, digest, utcnow
from auditor.model.calls import WORKING_OUTCOMES, CallOutcome
from auditor.model.events import Event
from auditor.model.page_key import PageKey
from auditor.model.report import Finding
from auditor.rules.history import NOISE_RULES
from auditor.store.sites import OUTDATED_STATES
from auditor.text import events, site_names
from auditor.text import sentences as text
from auditor.text.deliveries import UNSENT_REASONS
from auditor.text.tools import traits
from auditor.web import dashboard_paths, urls
from dashboards import charts
from dashboards.definition_lines import definition_lines

_MINUTE, _HOUR, _DAY = 60, 3600, 86400


def warning_days_in(config: Config) -> Callable[[str], int]:
    """Each site's `expiry_warning_days`, by its URL."""
    return lambda url: config.sites_by_key.get(url, config.defaults).expiry_warning_days


def _as_text(value: object) -> object:
    """Besides being escaped, a site's text cannot hide or reorder the text around it."""
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _relative(moment: datetime) -> str:
    seconds = (utcnow() - moment).total_seconds()
    if abs(seconds) < 2:
        return "just now"
    return f"{text.span(seconds)} ago" if seconds > 0 else f"in {text.span(-seconds)}"


def _duration(length: timedelta) -> str:
    """In its two largest units, such as `3 hours 20 minutes`."""
    seconds = int(length.total_seconds())
    unit, smaller_unit = (_DAY, _HOUR) if seconds >= _DAY else (_HOUR, _MINUTE)
    if seconds > unit and seconds % unit >= smaller_unit:
        return f"{text.span(seconds)} {text.span(seconds % unit)}"
    return text.span(seconds)


def _page_title(page: PageKey | str, site: str) -> str:
    """A page of the site's origin is shown by its path."""
    key, origin = str(page), urls.origin_of(site)
    return key.removeprefix(origin) if key.startswith(f"{origin}/") else site_names.readable_url(key)


def _anchor(finding: Json) -> str:
    """An ID for the finding's element, which stays the same from sweep to sweep."""
    return f"{finding['rule']}-{digest(finding['severity'] + finding['subject'], 8)}"


def _kind_of(finding: Json) -> str:
    """The section of a site's page that a finding belongs in."""
    if finding["rule"] in NOISE_RULES:
        return "noise"
    if finding["severity"] == "error":
        return "incident"
    return "warning" if Finding(**finding).is_fault else "advice"


def _tool_status(outcomes: Sequence[CallOutcome]) -> str:
    """A tool works only if a call has shown that. A call that was refused or found no tool proves nothing."""
    of_calls_made = [outcome for outcome in outcomes if outcome not in ("refused", "missing")]
    if not of_calls_made:
        return "registered"
    return "works" if all(outcome in WORKING_OUTCOMES for outcome in of_calls_made) else "call failed"


TEMPLATES = Environment(
    loader=PackageLoader("dashboards"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "relative": _relative,
    "utc": lambda moment: f"{moment:%Y-%m-%d %H:%M:%S} UTC",
    "day": lambda moment: f"{moment.day} {moment:%b %Y}",
    "minute": lambda moment: f"{moment.day} {moment:%b %Y, %H:%M}",
    "duration": _duration,
    "span": lambda length: text.span(length.total_seconds()),
    "milliseconds": lambda seconds: "\N{EN DASH}" if seconds is None else f"{round(seconds * 1000):,} ms",
    "command": shlex.join,
    "origin": urls.origin_of,
    "by_vendor": lambda tokens: {token["vendor"]: token for token in tokens},
    "traits": traits,
    "counted": text.count,
    "clip": text.clip,
    "listing": text.listing,
    "readable": site_names.readable_url,
    "with_readable_host": site_names.with_readable_host,
    "site_title": site_names.display_name,
    "page_title": _page_title,
    "site_path": dashboard_paths.site_path,
    "anchor": _anchor,
    "of_kind": lambda findings, kind: [finding for finding in findings if _kind_of(finding) == kind],
    "faults": lambda findings: [finding for finding in findings if Finding(**finding).is_fault],
    "tool_status": _tool_status,
    "rule_title": events.rule_title,
    "event": lambda row: Event(**row),
    "source_name": events.source_name,
    "headline": events.headline,
    "label": events.label,
    "details": events.details,
    "definition_lines": definition_lines,
}
TEMPLATES.tests |= {
    "contains": operator.contains,
    "web": urls.is_web,
    "outdated": lambda state: state in OUTDATED_STATES,
}
TEMPLATES.globals |= {
    "charts": charts,
    "tool_path": dashboard_paths.tool_path,
    "timedelta": timedelta,
    "MAX_DIFFERENCES": MAX_DIFFERENCES,
    "UNSENT_REASONS": UNSENT_REASONS,
}
