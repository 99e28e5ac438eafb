"""What browsers newer than ours send. The messages follow the published DevTools protocol; none was recorded live."""

import asyncio
from datetime import UTC, datetime

import pytest

from auditor.collect.browser.engine import Window
from auditor.collect.gatherers.tools import frame_rejections, frame_tools
from auditor.collect.network.http import ANONYMOUS
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter, WaitPolicy
from auditor.model.evidence import BrowserInfo, Evidence
from auditor.model.jobs import Job
from auditor.model.policy import Policy
from auditor.model.tokens import Sighting
from auditor.model.visit import Frame, PolicyBlock, Refusal, Visit
from auditor.rules import judge
from auditor.text.tools import traits
from auditor.web.allowlists import attribute_allowlist, header_allowlist
from auditor.web.chromium import policy_state
from tests.support.kit import PUBLIC_KEY, SHOP, token
from tests.support.product import finding, names, rules

URL = f"{SHOP}/"


class Browser:
    """Stands in for the session of an idle page, and for the profile that opens it."""

    def __init__(self):
        self.handlers = {}

    async def new_window(self):
        return Window(self, close=None)

    def on(self, event, handler):
        self.handlers[event] = handler

    async def send(self, method, params):
        activity = {"signs": ["api"], "timeoutIn": None, "callbacks": 0, "refused": []}
        metrics = [{"name": name, "value": 0} for name in ("TaskDuration", "ThreadTime")]
        return {"executionContextId": 1, "result": {"value": activity}, "metrics": metrics}

    def add(self, name, **more):
        self.handlers["WebMCP.toolsAdded"](
            {"tools": [{"name": name, "description": "Reads.", "frameId": "top", "inputSchema": {}, **more}]}
        )

    def remove(self, name, **more):
        self.handlers["WebMCP.toolsRemoved"]({"tools": [{"name": name, "frameId": "top", **more}]})

    def issue(self, code, details):
        self.handlers["Audits.issueAdded"]({"issue": {"code": code, "details": details}})

    def reject(self, name, reason):
        details = {"reason": reason, "toolNames": [name], "frameId": "top"}
        self.issue("WebMCPToolRejectionIssue", {"webMCPToolRejectionIssueDetails": details})


@pytest.fixture
def browser():
    return Browser()


@pytest.fixture
def tab(browser):
    tab = asyncio.run(Tab.open(browser, ANONYMOUS))
    browser.handlers["Page.frameNavigated"]({"frame": {"id": "top", "loaderId": "1", "url": URL}})
    browser.handlers["Page.loadEventFired"]({})
    return tab


def report_of(*frames, obeys=("tools",)):
    info = BrowserInfo(version="161.0.1", needs_token=False, policy_names=obeys)
    visit = Visit(frames=frames, violations=[])
    return judge(Evidence(job=Job(site=SHOP, url=URL), at=datetime.now(UTC), browser=info, visit=visit), Policy())


def top_frame(tab, **more):
    found = {"tools": frame_tools(tab, "top", URL, {}), "rejections": frame_rejections(tab, "top")}
    return Frame(id="top", url=URL, api=True, tools_allowed=True, **found, **more)


@pytest.mark.parametrize("reason", ["Security", "Throttling", "Quality", "Unspecified", "SomethingNew"])
def test_a_rejected_tool_is_an_error_and_is_not_listed(browser, tab, reason):
    browser.add("search")
    browser.reject("search", reason)
    report = report_of(top_frame(tab))
    assert rules(report) == ["tool-rejected"]
    assert finding(report, "tool-rejected").tools == ["search"]
    assert report.tools == []


def test_a_pending_scan_is_waited_for_and_is_no_fault(browser, tab):
    async def wait():
        asyncio.get_running_loop().call_later(0.2, browser.add, "search")
        await Waiter(tab, WaitPolicy(60), PageClock(tab)).until_ready()

    browser.reject("search", "ScanPending")
    asyncio.run(wait())
    assert names(report_of(top_frame(tab)).tools) == ["search"]
    assert rules(report_of(top_frame(tab))) == []


def test_a_scan_that_never_ends_leaves_the_tools_unknown(browser, tab):
    browser.reject("search", "ScanPending")
    with pytest.raises(CutShortError, match="still scanning"):
        asyncio.run(Waiter(tab, WaitPolicy(0.1), PageClock(tab)).until_ready())


def test_removing_an_earlier_registration_keeps_the_later_one(browser, tab):
    browser.add("search", toolId="1")
    browser.add("search", toolId="2")
    browser.remove("search", toolId="1")
    assert tab.registry.by_frame["top"]["search"].tool_id == "2"
    browser.remove("search", toolId="2")
    assert tab.registry.names == set()


def test_an_output_schema_and_new_annotations_are_kept(browser, tab):
    browser.add("search", outputSchema={"type": "string"}, annotations={"debugging": True, "brandNew": 1}, unknown=[])
    (tool,) = top_frame(tab).tools
    assert tool.output_schema == {"type": "string"}
    assert "debugging" in traits(tool)


def test_unknown_issues_do_no_harm(browser, tab):
    browser.add("search")
    browser.issue("BrandNewIssue", {"brandNewIssueDetails": {}})
    browser.issue("GenericIssue", {"genericIssueDetails": {"errorType": "BrandNewError"}})
    assert rules(report_of(top_frame(tab))) == []


@pytest.mark.parametrize("name", ["tools", "tool-composition"])
def test_both_policy_names_are_read(name):
    assert (
        policy_state([{"feature": "camera", "allowed": True}, {"feature": name, "allowed": False}])["allowed"] is False
    )
    assert attribute_allowlist(f"camera; {name} https://a.test") == ["https://a.test"]
    assert header_allowlist(f'camera=()\n{name}=(self "https://a.test")') == ["self", "https://a.test"]


def test_a_header_that_does_not_parse_says_nothing():
    assert header_allowlist("tools 'none'") is None


def test_a_frame_with_only_the_old_name_gets_a_fix_for_both(browser, tab):
    browser.add("search")
    widget = Frame(
        id="widget",
        parent_id="top",
        url="https://widget.test/",
        api=True,
        allow="tools",
        tools_allowed=False,
        blocked=PolicyBlock(frame_id="widget", by="attribute"),
        refusals=[Refusal(tool="book", error="NotAllowedError", message="")],
    )
    found = finding(report_of(top_frame(tab), widget, obeys=["tool-composition"]), "frame-not-delegated")
    assert "ignores the name tools" in found.message
    assert 'allow="tools; tool-composition"' in found.fix


@pytest.mark.parametrize(
    ("header", "expected"), [("tools=(self)", ["policy-ignored"]), ("tools=(self), tool-composition=(self)", [])]
)
def test_a_header_with_only_an_ignored_name_is_a_warning(browser, tab, header, expected):
    browser.add("search")
    assert rules(report_of(top_frame(tab, policy_header=header), obeys=["tool-composition"])) == expected


def test_a_schema_that_the_browser_does_not_give_is_unknown(browser, tab):
    browser.handlers["WebMCP.toolsAdded"]({"tools": [{"name": "search", "description": "Reads.", "frameId": "top"}]})
    report = report_of(top_frame(tab))
    assert (report.tools[0].schema_unknown, report.tools[0].truncated, report.complete) == (True, False, True)
    assert "did not give us the input schema of search" in finding(report, "evidence-cut-short").message


@pytest.mark.parametrize("days", [None, -9999], ids=["missing", "expired"])
@pytest.mark.parametrize(
    ("version", "day", "is_said"),
    [("156.0.1", "2027-01-26", True), ("156.0.1", "2027-01-25", False), ("163.0.1", "2027-06-01", False)],
)
def test_a_token_fault_says_when_the_trial_is_over_and_our_browser_is_not(days, version, day, is_said):
    at = datetime.fromisoformat(day).replace(tzinfo=UTC)
    tokens = [Sighting(text=token("shop.test", days), source="meta")] if days else []
    visit = Visit(frames=[Frame(id="top", url=URL, tokens=tokens)], violations=[])
    evidence = Evidence(job=Job(site=SHOP, url=URL), at=at, browser=BrowserInfo(version=version), visit=visit)
    (found,) = judge(evidence, Policy(trial_keys=[PUBLIC_KEY])).findings
    assert ("may no longer need a token" in found.message) is is_said
    assert ("needs_token = false" in found.fix) is is_said
