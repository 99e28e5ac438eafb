"""When the probe's readings call for a sweep, over minutes and hours."""

from datetime import UTC, datetime, timedelta

import pytest

from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.probe import Reading, script_tag_part
from auditor.model.report import Report
from auditor.model.state import LostTool, PageState, SiteState
from auditor.model.tools import Tool
from auditor.tracking.probe.deploys import MAX_RESOURCES, DeployDetector, Targets

PAGE = "https://shop.test/"
WIDGET = "https://widget.test/tools.js"
START = datetime(2026, 12, 1, tzinfo=UTC)


class Watch:
    """Sweeps whenever the detector finds a difference."""

    def __init__(self, **targets):
        self.now, self.sweeps = START, 0
        self.detector = DeployDetector(Targets(pages=[PAGE], **targets))
        self.parts = {"scripts": "first", "tokens": "first"}
        self.probe()

    def probe(self, seconds=15, alerts=False, **parts):
        self.now += timedelta(seconds=seconds)
        self.parts = self.parts | parts
        self.detector.add_reading(PAGE, Reading(parts=self.parts, whole=True), self.now)
        found = sorted(part.name for part in self.detector.differences(self.now))
        if found:
            self.sweeps += 1
            self.detector.set_baseline(self.detector.targets, dict(self.detector.latest), self.now, alerted=alerts)
        return found

    def keep_changing(self, every, times, **options):
        for number in range(times):
            self.probe(scripts=f"version {number}", **options)
            for _ in range(every // 15 - 1):
                self.probe()
        return self


def test_the_first_reading_is_no_change():
    assert Watch().sweeps == 0


def test_a_change_is_found_once():
    watch = Watch()
    assert watch.probe(tokens="second") == ["tokens"]
    assert watch.probe() == []


@pytest.mark.parametrize(("every", "most_sweeps"), [(15, 3), (60, 3), (300, 12)])
def test_a_part_that_keeps_changing_is_left_out(every, most_sweeps):
    assert Watch().keep_changing(every, 100).sweeps == most_sweeps


def test_other_parts_count_while_one_is_left_out():
    assert Watch().keep_changing(15, 10).probe(scripts="again", tokens="second") == ["tokens"]


def test_a_part_that_comes_to_rest_is_swept_once_more():
    watch = Watch().keep_changing(15, 10)
    assert [watch.probe() for _ in range(5)] == [[], [], ["scripts"], [], []]


def test_a_harmless_deploy_every_quarter_of_an_hour_is_always_swept():
    assert Watch().keep_changing(900, 50).sweeps == 50


def test_changes_that_lead_to_alerts_are_never_left_out():
    assert Watch().keep_changing(15, 20, alerts=True).sweeps == 20


def test_what_was_learned_survives_a_restart():
    watch = Watch().keep_changing(60, 3)
    watch.detector = DeployDetector.restore(watch.detector.targets, watch.detector.to_state())
    watch.probe()
    assert watch.probe(scripts="again") == []


def test_a_third_party_script_tag_counts_only_if_it_registered_a_tool():
    widget, analytics = script_tag_part(WIDGET), script_tag_part("https://analytics.test/a.js")
    watch = Watch(resources=[f"{WIDGET}?v=1"])
    assert watch.probe(**{widget: "first", analytics: "first"}) == [widget]
    assert watch.probe(**{analytics: "second"}) == []


def test_needless_sweeps_slow_down_to_one_a_minute():
    detector = Watch().detector
    for _ in range(7):
        detector.note_needless_sweep(START)
    assert not detector.is_throttled(START)
    detector.note_needless_sweep(START)
    assert detector.is_throttled(START + timedelta(seconds=59))
    assert not detector.is_throttled(START + timedelta(seconds=60))


def test_a_token_that_expires_needs_one_sweep():
    expiry = START + timedelta(hours=1)
    detector = Watch(token_expiries=[expiry], swept_at=START).detector
    later = expiry + timedelta(seconds=10)
    assert not detector.has_token_expired(expiry - timedelta(seconds=1))
    assert detector.has_token_expired(later)
    detector.set_baseline(detector.targets, {}, later, alerted=True)
    assert not detector.has_token_expired(later + timedelta(seconds=15))


def targets(*tools, **page):
    report = Report(url=PAGE, status="loaded", checked_at=START, browser="156", tools=list(tools))
    state = SiteState(swept_at=START, pages={PageKey(PAGE): PageState(report=report, **page)})
    return Targets.of(Site(url=PAGE), state)


def test_an_inline_script_is_not_fetched_beside_its_page():
    assert targets(Tool(name="a", frame=f"{PAGE}?lang=en", script=f"{PAGE}?lang=en")).urls == [PAGE]


def test_a_frame_and_its_script_are_fetched():
    tool = Tool(name="a", frame="https://widget.test/chat#open", in_top_frame=False, script=WIDGET)
    assert targets(tool).resources == [WIDGET, "https://widget.test/chat"]


def test_the_script_of_a_lost_tool_is_still_fetched():
    assert targets(lost=[LostTool(tool=Tool(name="a", frame=PAGE, script=WIDGET), since=START)]).resources == [WIDGET]


def test_a_script_without_a_web_address_is_not_fetched():
    assert targets(Tool(name="a", frame=PAGE, script="blob:https://shop.test/1")).resources == []


def test_the_number_of_scripts_is_bounded():
    tools = [Tool(name=f"t{n}", frame=PAGE, script=f"{PAGE}{n}.js") for n in range(MAX_RESOURCES + 1)]
    assert len(targets(*tools).resources) == MAX_RESOURCES


@pytest.mark.parametrize(
    ("failures", "seconds", "expected"), [(1, 60, True), (1, 30, False), (2, 60, False), (0, 60, False)]
)
def test_an_outage_is_checked_again_after_a_minute_until_it_is_confirmed(failures, seconds, expected):
    detector = DeployDetector(targets(failures=failures))
    assert detector.needs_follow_up(START + timedelta(seconds=seconds)) == expected
