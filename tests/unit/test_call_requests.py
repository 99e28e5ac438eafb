"""Which of a call's requests count as its failure."""

from auditor.collect.gatherers.calls.requests import Request, failures


def test_a_success_with_another_body_does_not_excuse_a_failure():
    url = "https://shop.test/graphql"
    requests = [Request("POST", url, "Fetch", body_hash=1, status=500), Request("POST", url, "Fetch", 2, status=200)]
    assert failures(requests, ["shop.test"]) == [f"POST {url} answered HTTP 500"]


def test_an_unreachable_local_api_names_the_setting_that_allows_it():
    request = Request("GET", "http://localhost:8000/items", "Fetch")
    request.set_unreachable()
    (failure,) = failures([request], ["localhost"])
    assert "allow in [network]" in failure
