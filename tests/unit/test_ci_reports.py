"""What `auditor check` writes for a CI system: JUnit XML, and GitHub's annotations."""

import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.check.plan import Plan
from auditor.check.reports.annotations import annotations
from auditor.check.reports.junit import junit_report, write_junit
from auditor.check.reports.result import CheckResult
from auditor.cli.output import print_json
from auditor.config import Config, ConfigError, Site
from auditor.diff.baseline import Baseline, compare
from auditor.model.policy import Ignores
from auditor.model.report import Severity
from tests.support.reports import SHOP, a_finding, a_report
from tests.unit.test_check_reports import STOPPED_JOURNEY

CART = f"{SHOP}cart"


def result_of(*reports, saved=()):
    comparison = compare(Baseline.of(saved), [(report, Ignores()) for report in reports]) if saved else None
    return CheckResult(reports, comparison)


def junit(*reports, saved=(), threshold=Severity.ERROR, **site_keys):
    plan = Plan(Config(sites=[Site(url=SHOP, **site_keys)]))
    return ElementTree.fromstring(junit_report(result_of(*reports, saved=saved), threshold, plan))


def case(root, name, page=SHOP):
    (found,) = root.findall(f"testsuite[@name='{page}']/testcase[@name='{name}']")
    return found


def outcome(root, name, page=SHOP):
    return [child.tag for child in case(root, name, page) if child.tag != "system-out"]


def test_a_failure_has_each_findings_message_and_fix():
    findings = [a_finding("contract-broken", f"{name} is gone.", f"Restore {name}.") for name in ("pay", "track")]
    failure = case(junit(a_report(findings=findings)), "contract-broken").find("failure")
    assert failure.get("message") == "pay is gone. track is gone."
    assert failure.text == "error: pay is gone.\nFix: Restore pay.\nerror: track is gone.\nFix: Restore track."


def test_each_page_has_its_cases_and_the_counts_agree():
    root = junit(a_report(findings=[a_finding("no-tools", severity=Severity.ERROR)]), a_report("total", url=CART))
    assert outcome(root, "no-tools") == ["failure"]
    assert outcome(root, "no-tools", CART) == []
    for element in (root, *root):
        assert int(element.get("tests")) == len(element.findall(".//testcase"))
        assert int(element.get("failures")) == len(element.findall(".//failure"))
        assert int(element.get("skipped")) == len(element.findall(".//skipped"))


@pytest.mark.parametrize(
    ("threshold", "tag"), [(Severity.WARNING, "failure"), (Severity.ERROR, "skipped"), (None, "skipped")]
)
def test_a_warning_fails_only_when_it_fails_the_command(threshold, tag):
    assert outcome(junit(a_report(findings=[a_finding("call-slow")]), threshold=threshold), "call-slow") == [tag]


def test_a_warning_is_in_the_text_that_gitlab_shows():
    root = junit(a_report("search", findings=[a_finding("call-slow", "It took 9 s.")]))
    assert "warning: It took 9 s." in case(root, "call-slow").find("skipped").text
    assert all(each.text for each in (*root.iter("skipped"), *root.iter("failure")))


def test_jenkins_finds_the_host_as_the_package_and_the_page_as_the_class():
    root = junit(a_report("search"), a_report(url=f"{SHOP}cart.html", scenario="v1.2"))
    assert {tuple(each.get("classname").rsplit(".", 1)) for each in root.iter("testcase")} == {
        ("shop.test", "/"),
        ("shop.test", "/cart%2Ehtml (v1%2E2)"),
    }


def test_the_cases_times_add_up_to_the_pages():
    root = junit(STOPPED_JOURNEY.model_copy(update={"seconds": 3}))
    assert sum(float(each.get("time")) for each in root.iter("testcase")) == float(root.get("time")) == 3


def test_each_step_of_a_journey_is_a_case():
    root = junit(STOPPED_JOURNEY)
    steps = ["step 01: call search", "step 02: call add_to_cart", "step 03: click #pay", "step 04: call empty_cart"]
    assert [outcome(root, name) for name in steps] == [[], ["failure"], ["skipped"], []]
    assert "it threw" in case(root, steps[1]).find("failure").text


def test_a_check_that_finds_no_tool_has_a_failure():
    assert outcome(junit(a_report()), "any-tool") == ["failure"]


def test_a_page_that_did_not_load_passes_no_rule():
    root = junit(a_report(status="unreachable", findings=[a_finding("page-unreachable")]))
    assert outcome(root, "page-unreachable") == ["failure"]
    assert all(len(each) for each in root.iter("testcase"))


@pytest.mark.parametrize("rule", ["token-expired", "call-failed", "frame-wildcard"])
def test_a_rule_that_was_not_checked_is_skipped(rule):
    assert outcome(junit(a_report("search", forced=True), ignore_rules=["frame-wildcard"]), rule) == ["skipped"]


def test_a_breaking_change_fails_the_baseline_case_of_its_page():
    root = junit(a_report("search"), a_report(url=CART), saved=[a_report("search"), a_report("total", url=CART)])
    assert outcome(root, "baseline") == []
    assert "total removed" in case(root, "baseline", CART).find("failure").get("message")


def test_an_unchecked_page_of_the_baseline_fails():
    root = junit(a_report("search"), saved=[a_report("search"), a_report("total", url=CART)])
    assert outcome(root, "baseline", CART) == ["failure"]


def test_a_junit_file_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ConfigError, match=r"junit\.xml: "):
        write_junit(tmp_path / "file/junit.xml", result_of(a_report()), None, Plan(Config()))


HOSTILE_TEXT = st.lists(st.sampled_from([*'\x00\x1b\r\n\ufffe\uffff<&"%,:é', "]]>", "::error::"])).map("".join)


@given(HOSTILE_TEXT)
def test_any_text_of_a_site_gives_well_formed_xml(text):
    assert len(junit(a_report(findings=[a_finding("call-failed", text, text)])).findall(".//failure")) == 1


@given(HOSTILE_TEXT)
def test_any_text_of_a_site_stays_within_its_annotation(text):
    (line,) = annotations(result_of(a_report(findings=[a_finding("call-failed", text, text)])))
    assert line.splitlines() == [line]
    assert "\x1b" not in line
    assert line.count("%0A") == 2


def test_an_annotation_has_the_title_message_fix_and_every_page():
    finding = a_finding("call-failed", "100% failed.").model_copy(update={"title": "One, two: three"})
    result = result_of(a_report(findings=[finding]), a_report(url=CART, findings=[finding]))
    assert list(annotations(result)) == [
        f"::error title=One%2C two%3A three (call-failed)::100%25 failed.%0AFix: Repair it.%0AOn {SHOP} and {CART}"
    ]


def test_the_baseline_gives_annotations_too():
    lines = list(annotations(result_of(a_report(), saved=[a_report("search"), a_report(url=CART)])))
    assert [line.split("::")[1] for line in lines] == [
        "error title=A page of the baseline was not compared",
        "error title=No tool was found",
        "error title=search removed (breaking)",
    ]


def test_json_keeps_its_values_and_has_no_command_to_githubs_runner(capsys):
    print_json({"description": "###[error] \\##["})
    printed = capsys.readouterr().out
    assert json.loads(printed) == {"description": "###[error] \\##["}
    assert "##[" not in printed
