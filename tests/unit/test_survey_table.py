"""Summing up a check by site, and its table in a terminal."""

from auditor.check.survey import ranked
from auditor.cli.survey_report import show_survey
from auditor.config import Site
from tests.support.reports import SHOP, a_finding, a_report, a_tool

CLINIC = "https://clinic.test/"


def test_a_site_sums_up_its_listed_and_discovered_pages():
    reports = [
        a_report("search", plain_forms=1, findings=[a_finding("call-slow")]),
        a_report("search", "pay", url="https://www.shop.test/pay", plain_forms=2, findings=[a_finding("call-failed")]),
        a_report("book", url=CLINIC),
    ]
    shop, clinic = (each.row() for each in ranked([Site(url=SHOP), Site(url=CLINIC)], reports))
    assert [shop[column] for column in ("state", "tools", "plain_forms", "rule")] == ["error", 2, 2, "call-failed"]
    assert clinic["tools"] == 1


def test_a_page_that_was_not_read_whole_is_no_brochure():
    (site,) = ranked([Site(url=SHOP)], [a_report(complete=False)])
    assert site.kind == "unknown"


def test_ten_sites_are_ten_lines_with_the_worst_first(capsys):
    sites = [Site(url=f"shop{number}.test", name="\u8336 Tea" if number == 9 else None) for number in range(10)]
    broken = a_report(url=sites[9].url, dormant_tools=[a_tool("search")], findings=[a_finding("token-expired")])
    show_survey(ranked(sites, [*(a_report("search", url=site.url) for site in sites[:9]), broken]))
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == [
        "State      Site        Has             Ratio  Worst finding",
        "✗ error    \u8336 Tea      1 dormant tool         token-expired",
        "✓ healthy  shop0.test  1 tool",
    ]
    assert lines[11:13] == ["", "10 sites  ✗ 1 error  ✓ 9 healthy"]
