"""A page that fails after an HTTP answer keeps that answer's status, which shows that our own network works."""

import pytest

from tests.support.kit import redirect, text
from tests.support.product import audit

STATUSES = {"loop.test": 302, "download.test": 200, "closed.test": None}


@pytest.fixture(scope="module")
def reports(shared_web):
    shared_web["loop.test"] = redirect("/")
    shared_web["download.test"] = text("", headers={"Content-Disposition": "attachment"})
    shared_web["closed.test"] = lambda request: request.transport.abort()
    return audit(shared_web, *({"url": f"https://{host}", "devices": "phone"} for host in STATUSES))


@pytest.mark.parametrize("host", STATUSES)
def test_only_a_page_that_never_answered_has_no_status(reports, host):
    assert (reports[host].status, reports[host].http_status) == ("unreachable", STATUSES[host])
