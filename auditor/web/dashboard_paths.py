"""The paths of a site and a tool on the dashboard."""

from urllib.parse import quote

from auditor.model.base import digest
from auditor.web.urls import host_of


def site_slug(site: str) -> str:
    """The site's name in dashboard paths: its host, and a hash where the host alone is ambiguous."""
    host = host_of(site)
    return host if site == f"https://{host}" else f"{host.replace(':', '-')}~{digest(site, 6)}"


def site_path(site: str) -> str:
    return f"sites/{site_slug(site)}"


def tool_path(site: str, tool: str) -> str:
    # In the query, because "." and ".." are valid tool names.
    return f"{site_path(site)}/tool?name={quote(tool, safe='')}"
