"""The hosts in a page's report: its own, and its sibling host."""

from collections.abc import Iterator

from auditor.model.report import Host
from auditor.rules.page import Page
from auditor.rules.token_choice import best_by_vendor
from auditor.web.urls import origin_of


def own_host(page: Page) -> Host:
    return Host(
        origin=page.origin, state="covered" if page.top.api else "uncovered", tokens=best_by_vendor(page.tokens)
    )


def sibling_hosts(page: Page) -> Iterator[Host]:
    if sibling := page.evidence.sibling_host:
        origin, tokens = origin_of(sibling.url), best_by_vendor(page.judged(sibling.tokens, sibling.url))
        if sibling.answer != "serves":
            yield Host(origin=origin, state="redirects" if sibling.answer == "redirects" else "no-answer")
        elif sibling.api is False and not (tokens or sibling.dormant_tools):
            yield Host(origin=origin, state="no-tools")
        else:
            yield Host(origin=origin, state="covered" if sibling.api else "uncovered", tokens=tokens)
