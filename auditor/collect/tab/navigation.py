"""Loading a URL in a tab, and saying why it did not load."""

from auditor.collect.network.gate import Gate
from auditor.collect.tab import access_failures
from auditor.collect.tab.tab import Tab
from auditor.model.visit import Failure
from auditor.web.urls import is_web

_NET_ERRORS = {
    "ERR_TOO_MANY_REDIRECTS": "it redirects without end",
    "ERR_EMPTY_RESPONSE": "the server closed the connection without an answer",
    "ERR_UNSAFE_PORT": "browsers refuse this port",
}


class NoVerdictError(Exception):
    def __init__(self, failure: Failure | str) -> None:
        self.failure = Failure(kind="unreachable", reason=failure) if isinstance(failure, str) else failure


async def load(tab: Tab, gate: Gate, url: str) -> None:
    """Returns once the document has begun to arrive."""
    result = await tab.send("Page.navigate", url=url)
    if result.get("isDownload"):
        check_status(tab)
        raise NoVerdictError("it is a download, not a page")
    if error := result.get("errorText"):
        check_status(tab)
        raise NoVerdictError(explain(error.removeprefix("net::"), gate, tab.document.url if tab.document else url))
    while not (tab.navigations or tab.crashed or tab.closed):
        await tab.changed(0.1)
    check_status(tab)


def check_status(tab: Tab) -> None:
    document = tab.document
    if document and document.status and (failure := access_failures.refusal(document.status, document.headers)):
        raise NoVerdictError(failure)


def explain(code: str, gate: Gate, url: str) -> Failure | str:
    if code == "ERR_INVALID_AUTH_CREDENTIALS":
        return Failure(kind="login", reason="it answered HTTP 401", http_status=401)
    if code.startswith(("ERR_CERT", "ERR_SSL")):
        return f"its certificate or TLS is refused ({code})"
    refused = gate.failure(url) if is_web(url) else None
    return _NET_ERRORS.get(code) or refused or f"the browser could not load it ({code or 'no reason given'})"
