"""Tags, each with its report and its shared links."""

from datetime import timedelta

from aiohttp import web

from auditor.model.base import Json, utcnow
from auditor.store import shares, sites
from dashboards.context import Context
from dashboards.inputs import moment, paged, paging, word
from dashboards.report.document import report_html

_DEFAULT_PERIOD = timedelta(days=30)
# A report is one file, with its styles inside it and no script.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'"


async def tags(context: Context) -> Json:
    asked = paging(context)
    return paged("tags", await context.read(shares.list_tags, asked, word(context, "tag")), asked)


async def report(context: Context) -> web.Response:
    tag, config = word(context, "tag"), context.controls.config
    urls = await context.read(sites.with_tag, tag)
    if not urls:
        raise web.HTTPNotFound(text="No site has that tag.")
    until = moment(context.query.get("until"), "until") or utcnow()
    since = moment(context.query.get("since"), "since") or min(until, utcnow()) - _DEFAULT_PERIOD
    if since >= min(until, utcnow()):
        raise web.HTTPBadRequest(text="since must be in the past, and before until.")
    title = context.query.get("title", "").strip() or tag
    html = await context.read(report_html, config, urls, since, until, title)
    return web.Response(text=html, content_type="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})
