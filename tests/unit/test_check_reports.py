"""The terminal and Markdown reports of `auditor check`."""

import tomllib

import pytest

from auditor.check.reports import wording
from auditor.check.reports.markdown import markdown_report
from auditor.check.reports.result import CheckResult
from auditor.cli import output
from auditor.cli.check_report import show_result
from auditor.diff.baseline import Baseline, Comparison, compare
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.journeys import JourneyRun, StepResult
from auditor.model.policy import Ignores
from auditor.model.report import Severity
from auditor.rules import RULES
from tests.support.reports import SHOP, a_finding, a_report, a_tool

UNCHECKED = Comparison(changes=[], not_in_baseline=[], not_checked=[f"{SHOP}cart"])
ADVICE = [a_finding("name-too-long", f"{name} is long.", "Shorten it.", tools=[name]) for name in ("one", "two")]
_STEPS = [
    StepResult(number=1, action="call", target="search", outcome="ok", seconds=0.25),
    StepResult(number=2, action="call", target="add_to_cart", outcome="failed", seconds=0.5, detail="it threw"),
    StepResult(number=3, action="click", target="#pay", outcome="skipped"),
    StepResult(number=4, action="call", target="empty_cart", outcome="ok", seconds=0.25, always=True),
]
_RUN = JourneyRun(screen="desktop", steps=_STEPS)
STOPPED_JOURNEY = a_report("search", journey=_RUN, calls=_RUN.calls, findings=[a_finding("journey-failed")])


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


def test_a_journey_is_shown_as_its_steps(render):
    text = render(STOPPED_JOURNEY)
    assert "done (0.25 s)" in line_with("1. call search", text)
    assert "failed (0.5 s): it threw" in line_with("add_to_cart", text)
    assert "skipped" in line_with("3. click #pay", text)
    assert "(always)" in line_with("empty_cart", text)
    assert "0/0" not in text


def test_an_unchecked_page_of_the_baseline_is_an_error(render):
    assert f"{SHOP}cart" in line_with("Error", render(a_report("search"), UNCHECKED))


@pytest.mark.parametrize(
    "result",
    [
        CheckResult([a_report(), a_report(dormant_tools=[a_tool("search")])]),
        CheckResult([a_report("search")], UNCHECKED),
        CheckResult([a_report("search")], UNCHECKED.model_copy(update={"not_checked": [], "unknown_tools": ["pay"]})),
        CheckResult([a_report("search")], redirected_to_live=[SHOP]),
    ],
)
def test_a_check_that_cannot_vouch_for_the_build_fails_unless_it_never_should(result):
    assert result.fails(Severity.ERROR)
    assert not result.fails(None)


def test_one_page_with_a_tool_is_enough():
    assert not CheckResult([a_report(), a_report("search")]).fails(Severity.ERROR)


def test_a_baseline_without_screens_is_not_incomplete():
    old = Baseline(schema=1, pages=[{"url": SHOP, "tools": [a_tool("search").model_dump(exclude={"devices"})]}])
    report = a_report("search")
    assert not CheckResult([report], compare(old, [(report, Ignores())])).fails(Severity.WARNING)


def test_markdown_fits_a_job_summary_and_keeps_the_errors():
    warnings = [a_finding("call-slow", "é" * 900, subject=str(number)) for number in range(20)]
    pages = [a_report("search", url=f"{SHOP}{number}", findings=warnings) for number in range(40)]
    text = markdown_report(CheckResult([*pages, a_report(findings=[a_finding("token-expired")])]))
    assert 900_000 < len(text.encode()) < 2**20
    assert "token-expired" in text
    assert "The rest is left out" in text.splitlines()[-1]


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
