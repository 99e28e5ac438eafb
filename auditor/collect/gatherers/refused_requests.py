"""The requests of a page that our own address guard has refused. The browser learns only that they failed."""

from auditor.collect import limits
from auditor.collect.network.gate import Gate
from auditor.collect.tab.tab import Tab
from auditor.model.visit import RefusedRequest
from auditor.text.sentences import clip
from auditor.web.urls import without_query


def refused_requests(tab: Tab, gate: Gate) -> list[RefusedRequest]:
    """Scripts and frames first."""
    refused = [
        RefusedRequest(
            url=clip(without_query(url), limits.ERROR_URL_CHARACTERS),
            reason=reason,
            is_code=kind in ("Script", "Document"),
        )
        for url, kind in tab.traffic.maybe_unconnected.items()
        if (reason := gate.refusal(url))
    ]
    return sorted(refused, key=lambda request: not request.is_code)[: limits.ERRORS]
