"""The terminal and Markdown reports of `auditor check`."""

import tomllib

import pytest

from auditor.check.reports import wording
from auditor.check.reports.markdown import markdown_report
from auditor.check.reports.result import CheckResult
from auditor.cli import output
from auditor.cli.check_report import show_result
from auditor.diff.baseline import Comparison
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.report import Severity
from auditor.rules import RULES
from tests.support.reports import SHOP, a_finding, a_report, a_tool

UNCHECKED = Comparison(changes=[], not_in_baseline=[], not_checked=[f"{SHOP}cart"])
ADVICE = [a_finding("name-too-long", f"{name} is long.", "Shorten it.", tools=[name]) for name in ("one", "two")]


@pytest.fixture(params=["terminal", "markdown"])
def render(request, capsys, monkeypatch):
    monkeypatch.setattr(output.stdout, "_width", 200)

    def render(report, comparison=None):
        result = CheckResult([report], comparison)
        if request.param == "markdown":
            return markdown_report(result)
        show_result(result)
        return capsys.readouterr().out

    return render


def line_with(word, text):
    (line,) = [line for line in text.splitlines() if word in line]
    return line


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([], "2 tools registered"),
        ([("search", "ok")], "2 tools registered, 1 works"),
        ([("search", "ok"), ("track", "slow")], "2 tools registered, 2 work"),
        ([("search", "ok"), ("search", "failed")], "2 tools registered"),
        ([("search", "refused"), ("track", "blocked")], "2 tools registered"),
    ],
)
def test_a_tool_works_only_after_its_calls_succeeded(outcomes, verdict):
    calls = [CallResult(tool=tool, outcome=outcome) for tool, outcome in outcomes]
    assert wording.verdict(a_report("search", "track", calls=calls)) == verdict


def test_advice_does_not_set_the_verdict():
    report = a_report("one", "two", findings=ADVICE)
    assert wording.level(report) == "healthy"
    assert wording.verdict(report) == "2 tools registered"


def test_a_page_whose_only_tools_are_unknown_has_no_verdict():
    assert wording.verdict(a_report(unknown_tools=["search"])) == "No verdict"


def test_a_rules_advice_is_one_line_below_the_errors(render):
    text = render(a_report("search", findings=[*ADVICE, a_finding("contract-broken")]))
    assert "one and two" in line_with("name-too-long", text)
    assert "Shorten it." in line_with("name-too-long", text)
    assert text.index("contract-broken") < text.index("name-too-long")


def test_joined_advice_says_which_tool_a_specific_fix_is_for():
    findings = [a_finding("name-too-long", fix=f"Rename {name}.", tools=[name]) for name in ("one", "two")]
    (advice,) = wording.advice(a_report(findings=findings))
    assert advice.fix.startswith("For one: Rename one.")


def test_a_finding_has_its_title_and_its_fix(render):
    text = render(a_report(findings=[a_finding("token-expired")]))
    assert RULES["token-expired"].title in line_with("token-expired", text)
    assert "Repair it." in line_with("Fix:", text)


def test_a_tool_on_one_screen_is_marked(render):
    text = render(a_report("search", a_tool("sidebar", devices=["desktop"])))
    assert "desktop only" in line_with("sidebar", text)
    assert "only" not in line_with("search", text)


def test_when_one_screen_was_judged_the_page_is_marked_and_not_its_tools(render):
    text = render(a_report(a_tool("search", devices=["phone"]), devices=["phone"]))
    assert "search" not in line_with("phone only", text)


def test_unknown_tools_are_listed(render):
    assert "track" in line_with("Unknown", render(a_report("search", unknown_tools=["track"])))


def test_a_call_is_shown_with_its_time(render):
    calls = [CallResult(tool="search", outcome="ok", seconds=0.2, smoke=True)]
    assert "works (0.2 s)" in line_with("search", render(a_report(calls=calls)))


def test_tools_that_were_not_tested_for_one_reason_share_a_line(render):
    skipped = [SkippedCall(tool=name, reason="it is not marked read-only") for name in ("order", "cancel")]
    line = line_with("not marked read-only", render(a_report(skipped_calls=skipped)))
    assert "order" in line
    assert "cancel" in line


def test_a_block_to_paste_is_valid_toml_however_long_its_lines(render):
    block = f'[[sites.calls]]\ntool = "track"\ninput = {{ note = "{"word " * 60}" }}\n'
    text = render(a_report(skipped_calls=[SkippedCall(tool="track", reason="it needs a note", config=block)]))
    pasted = text[text.index("[[sites.calls]]") : text.index("}") + 1]
    assert tomllib.loads(pasted) == tomllib.loads(block)


def test_an_unchecked_page_of_the_baseline_is_a_warning(render):
    assert f"{SHOP}cart" in line_with("Warning", render(a_report("search"), UNCHECKED))


@pytest.mark.parametrize(("threshold", "fails"), [(None, False), (Severity.ERROR, False), (Severity.WARNING, True)])
def test_an_unchecked_page_of_the_baseline_fails_when_warnings_do(threshold, fails):
    assert CheckResult([a_report("search")], UNCHECKED).fails(threshold) is fails


def test_a_sites_text_cannot_control_the_terminal(render):
    skipped = [SkippedCall(tool="a", reason="\x1b[2J", config='tool = "\x1b[2J"')]
    assert "\x1b" not in render(a_report(findings=[a_finding("no-tools", "\x1b[2J")], skipped_calls=skipped))


def test_a_sites_text_cannot_end_a_markdown_code_block():
    skipped = [SkippedCall(tool="a", reason="b", config="```\n@everyone")]
    assert "````toml\n```\n@everyone\n````" in markdown_report(CheckResult([a_report(skipped_calls=skipped)]))


def test_a_sites_text_is_no_command_to_githubs_runner(render, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    text = render(a_report(findings=[a_finding("no-tools", "::add-mask::a ##[error]b")]))
    assert "add-mask" in text
    assert "::add-mask" not in text
    assert "##[" not in text
