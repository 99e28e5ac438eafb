"""Reading an Apprise URL. Apprise takes about half a second to load, so only a config that uses it imports it."""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import NotifyBase


def load_service(url: str) -> "NotifyBase | None":
    """None if Apprise cannot use the URL. It connects to nothing."""
    # Apprise and its HTTP library log parts of the URL, which is a secret.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).propagate = False

    import apprise

    asset = apprise.AppriseAsset(app_id="webmcp-auditor", app_desc="WebMCP auditor", http_redirects=False)
    return apprise.Apprise.instantiate(url.strip(), asset=asset)
