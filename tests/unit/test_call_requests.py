"""Which of a call's requests count as its failure."""

import pytest

from auditor.collect.journeys.request_log import RequestLog
from auditor.collect.journeys.requests import Request, failures


def failed(requests, domain):
    return [f"{request.method} {request.url} {how}" for request, how in failures(requests, [domain], {})]


def test_a_success_with_another_body_does_not_excuse_a_failure():
    url = "https://shop.test/graphql"
    requests = [
        Request("POST", url, "Fetch", body="1", status=500),
        Request("POST", url, "Fetch", body="2", status=200),
    ]
    assert failed(requests, "shop.test") == [f"POST {url} answered HTTP 500"]


SENT = ("Network.requestWillBeSent", {"type": "Fetch", "request": {"method": "GET", "url": "https://api.shop.test/a"}})
REFUSED_BY_CORS = ("Network.loadingFailed", {"errorText": "net::ERR_FAILED", "corsErrorStatus": {}})


def failures_after(events):
    log = RequestLog("top")
    handlers = log.handlers(lambda request, stack: None)
    for name, event in events:
        handlers[name]({"requestId": "1"} | event)
    return failed(list(log.by_id.values()), "shop.test")


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize(("status", "failure"), [(500, "answered HTTP 500"), (200, "was refused by CORS")])
def test_the_status_behind_a_cors_error_may_arrive_at_any_time(position, status, failure):
    redirected = SENT
    events = [SENT, redirected, REFUSED_BY_CORS]
    events.insert(position, ("Network.responseReceivedExtraInfo", {"statusCode": status}))
    assert failures_after(events) == [f"GET https://api.shop.test/a {failure}"]
