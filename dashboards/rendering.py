"""Turning a view's data into a page."""

import difflib
import json
from datetime import datetime, timedelta

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditor import text
from auditor.model.base import Json, utcnow
from auditor.model.events import Event
from auditor.model.tools import Definition
from auditor.parsing import urls
from auditor.summaries import events
from dashboards import charts
from dashboards.controls import CONTROLS

_MAX_DIFF_LINES = 1500


def _as_text(value: object) -> object:
    """Besides being escaped, no site's text can hide or reorder what stands around it."""
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _relative(moment: datetime) -> str:
    seconds = (utcnow() - moment).total_seconds()
    return (
        "just now" if abs(seconds) < 2 else f"{text.span(seconds)} ago" if seconds > 0 else f"in {text.span(-seconds)}"
    )


def _json_lines(definition: Definition) -> list[str]:
    shown = definition.model_dump(exclude_none=True)
    return json.dumps(shown, indent=2, sort_keys=True, ensure_ascii=False).split("\n")[:_MAX_DIFF_LINES]


def _diff_lines(new: Definition, old: Definition | None = None) -> list[tuple[str, int, str]]:
    """The sign, indentation and text of each line of a definition, or of a diff."""
    if old is None:
        lines = [f" {line}" for line in _json_lines(new)]
    else:
        # Without commas, so that a line does not differ just because it has become the last.
        before, after = ([line.removesuffix(",") for line in _json_lines(each)] for each in (old, new))
        lines = list(difflib.unified_diff(before, after, n=4, lineterm=""))[3:]
    lines = [" …" if line.startswith("@@") else line for line in lines]
    return [(line[0], len(line[1:]) - len(line[1:].lstrip(" ")), line[1:].lstrip(" ")) for line in lines]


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
    "counted": text.count,
    "clip": text.clip,
    "listing": text.listing,
    "short": urls.short_name,
    "site_path": urls.site_path,
    "event": lambda row: Event(**row),
    "headline": events.headline,
    "label": events.label,
    "details": events.details,
    "diff_lines": _diff_lines,
}
TEMPLATES.tests["web"] = urls.is_web
TEMPLATES.globals |= {"charts": charts, "tool_path": urls.tool_path, "timedelta": timedelta}


def render(request: web.Request, template: str, data: Json) -> str:
    """Every link is relative, so the pages work under any path prefix."""
    settings, path = request.app[CONTROLS].config.dashboard, request.rel_url.raw_path
    prefix = urls.path_of(settings.base_url)
    below_root = path.removeprefix(prefix) if path.startswith(prefix) else path[1:]

    def with_query(**changes: object) -> str:
        query = {**request.query, "page": "", **changes}
        return f"?{request.rel_url.with_query({k: str(v) for k, v in query.items() if v}).raw_query_string}"

    return TEMPLATES.get_template(template).render(
        data,
        root="../" * below_root.count("/") or "./",
        section=below_root.partition("/")[0],
        query=request.query,
        with_query=with_query,
        now=utcnow(),
        base_url=settings.base_url,
        read_only=settings.read_only,
    )
