"""When the probe's readings call for a sweep, over minutes and hours."""

import itertools
import random
from datetime import UTC, datetime, timedelta

import pytest

from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.probe import OTHER_INLINE_PART, UNAVAILABLE, ProbeState, Resource, script_tag_part
from auditor.model.report import Report
from auditor.model.state import LostTool, PageState, SiteState
from auditor.model.tools import Tool
from auditor.tracking.probe.detector import Detector
from auditor.tracking.probe.targets import MAX_SOURCES, Targets

PAGE = "https://shop.test/"
WIDGET = "https://widget.test/tools.js"
START = datetime(2026, 12, 1, tzinfo=UTC)
ON_PHONE = Resource(PAGE, "document", "phone")


class Watch:
    """Reads once more where the detector asks for it, and sweeps whenever it has a reason."""

    def __init__(self, **targets):
        self.now, self.triggers = START, []
        self.detector = Detector(Targets(pages=[ON_PHONE], **targets), ProbeState())
        self.parts = {"status": "ok", "scripts": "first", "tokens": "first", OTHER_INLINE_PART: "first"}
        self.probe()

    @property
    def sweeps(self):
        return len(self.triggers)

    def probe(self, seconds=15, alerts=False, **parts):
        """A part's value may be an iterator, which gives one for each request. Returns the parts that were swept."""
        self.now += timedelta(seconds=seconds)
        self.parts = self.parts | parts
        self._read()
        if self.detector.to_read_again(self.now):
            self._read()
        reason = self.detector.reason_to_sweep(self.now)
        if reason is None:
            return []
        self.triggers.append(reason.trigger)
        self.detector.note_sweep(self.detector.targets, self.now, self.now, alerted=alerts)
        return sorted({change.rpartition(" ")[0] for change in reason.changes})

    def _read(self):
        digests = {name: value if isinstance(value, str) else next(value) for name, value in self.parts.items()}
        self.detector.add_reading(ON_PHONE, digests, self.now)

    def probes(self, times, **options):
        for _ in range(times):
            self.probe(**options)
        return self

    def keep_changing(self, every, times, **options):
        for number in range(times):
            self.probe(scripts=f"version-{number}", **options)
            self.probes(every // 15 - 1)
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
    stored = watch.detector.to_state().model_dump_json()
    watch.detector = Detector(watch.detector.targets, ProbeState.model_validate_json(stored))
    watch.probe()
    assert watch.probe(scripts="again") == []


def test_a_third_party_script_tag_counts_only_if_it_registered_a_tool():
    widget, analytics = script_tag_part(WIDGET), script_tag_part("https://analytics.test/a.js")
    watch = Watch(sources=[Resource(f"{WIDGET}?v=1", "script", "phone")])
    assert watch.probe(**{widget: "first", analytics: "first"}) == [widget]
    assert watch.probe(**{analytics: "second"}) == []


@pytest.mark.parametrize(("callers", "swept"), [([PAGE], [OTHER_INLINE_PART]), ([], [])])
def test_other_inline_code_counts_only_where_it_is_on_the_way_to_a_tool(callers, swept):
    assert Watch(pages_with_inline_callers=callers).probe(**{OTHER_INLINE_PART: "second"}) == swept


def test_needless_sweeps_slow_down_to_one_a_minute():
    watch = Watch()
    watch.probe(**{f"part{number}": "first" for number in range(9)})
    for number in range(9):
        watch.probe(**{f"part{number}": "second"})
    assert watch.sweeps == 8
    assert watch.probe(seconds=44) == []
    assert watch.probe(seconds=1) == ["part8"]


def test_a_token_that_expires_needs_one_sweep():
    watch = Watch(token_expiries=[START + timedelta(hours=1)], swept_at=START)
    assert watch.probes(238).sweeps == 0
    assert watch.probes(10).sweeps == 1


def test_a_value_that_differs_on_every_load_starts_no_sweep():
    assert Watch().probes(100, scripts=map(str, itertools.count())).sweeps == 0


def test_a_count_that_wanders_is_learned_as_noise():
    counts = random.Random(1)
    assert Watch().probes(400, scripts=iter(lambda: str(counts.randrange(30)), None)).sweeps <= 2


def mix(share, seed):
    loads = random.Random(seed)
    return iter(lambda: "canary" if loads.random() < share else "first", None)


@pytest.mark.parametrize("share", [0.5, 0.2])
@pytest.mark.parametrize("seed", range(5))
def test_two_versions_in_turn_are_swept_a_few_times_and_are_never_noise(share, seed):
    watch = Watch().probes(40, scripts=mix(share, seed))
    assert watch.sweeps >= 1
    assert watch.probes(200).sweeps <= 6
    assert watch.probe(scripts="third") == ["scripts"]


@pytest.mark.parametrize("winner", ["first", "canary"])
def test_the_end_of_a_mix_is_swept_once(winner):
    watch = Watch().probes(50, scripts=itertools.cycle(["canary", "first"]))
    assert watch.sweeps == 1
    assert watch.probes(4, scripts=winner).sweeps == 2
    assert watch.probes(50).sweeps == 2


def test_versions_that_each_last_a_while_are_a_mix_too():
    watch = Watch()
    for version in ["canary", "first"] * 20:
        watch.probes(3, scripts=version)
    assert watch.sweeps == 3
    assert watch.probes(20, scripts="canary").sweeps == 4


def test_a_rollback_is_one_sweep_and_no_mix():
    assert Watch().probes(3, scripts="second").probes(50, scripts="first").sweeps == 2


def test_restarts_are_never_swept():
    watch = Watch()
    for _ in range(20):
        watch.probe(seconds=5, status=UNAVAILABLE)
        watch.probe(seconds=5)
        watch.probes(3, status="ok")
    assert watch.sweeps == 0


def test_each_outage_and_its_end_are_swept():
    watch = Watch()
    for status in [UNAVAILABLE, "ok"] * 3:
        watch.probes(3, status=status)
    assert watch.triggers == ["outage"] * 6


def test_a_deploy_during_a_restart_is_a_deploy():
    watch = Watch().probes(2, status=UNAVAILABLE).probes(2, status="ok", scripts="second")
    assert watch.triggers == ["outage", "deploy"]


def targets(*tools, on_the_way=(), earlier=(), **page):
    report = Report(
        url=PAGE, status="loaded", checked_at=START, browser="156", tools=list(tools), scripts_on_the_way=on_the_way
    )
    state = SiteState(swept_at=START, pages={PageKey(PAGE): PageState(report=report, **page)})
    return Targets.of(Site(url=PAGE, devices="phone"), state, earlier)


def urls(found):
    return [each.url for each in found.sources]


def test_an_inline_script_is_not_fetched_beside_its_page():
    assert targets(Tool(name="a", frame=f"{PAGE}?lang=en", script=f"{PAGE}?lang=en")).resources == [ON_PHONE]


def test_a_frame_and_its_script_are_fetched():
    tool = Tool(name="a", frame="https://widget.test/chat#open", in_top_frame=False, script=WIDGET)
    assert [each[:2] for each in targets(tool).sources] == [
        ("https://widget.test/chat", "document"),
        (WIDGET, "script"),
    ]


LOST = [LostTool(tool=Tool(name="a", frame=PAGE, script=WIDGET), since=START)]
LOADER = "https://widget.test/loader.js"


def test_the_script_of_a_lost_tool_is_still_fetched():
    assert urls(targets(lost=LOST)) == [WIDGET]


def test_the_scripts_on_the_way_to_a_tool_are_fetched():
    found = targets(Tool(name="a", frame=PAGE, script=WIDGET), on_the_way=[LOADER, PAGE])
    assert urls(found) == [WIDGET, LOADER]
    assert found.pages_with_inline_callers == {PAGE}


@pytest.mark.parametrize(("lost", "expected"), [(LOST, [WIDGET, LOADER]), ([], [])])
def test_a_loader_is_fetched_for_as_long_as_a_tool_is_lost(lost, expected):
    assert urls(targets(lost=lost, earlier=[ON_PHONE, Resource(LOADER, "script", "phone")])) == expected


@pytest.mark.parametrize("script", ["blob:https://shop.test/1", "https://shop.test/{{id}}.js"])
def test_a_script_without_a_usable_address_is_not_fetched(script):
    assert urls(targets(Tool(name="a", frame=PAGE, script=script))) == []


def test_the_number_of_scripts_is_bounded():
    tools = [Tool(name=f"t{n}", frame=PAGE, script=f"{PAGE}{n}.js") for n in range(MAX_SOURCES + 1)]
    assert len(urls(targets(*tools))) == MAX_SOURCES


@pytest.mark.parametrize(
    ("failures", "seconds", "expected"), [(1, 60, True), (1, 30, False), (2, 60, False), (0, 60, False)]
)
def test_an_outage_is_checked_again_after_a_minute_until_it_is_confirmed(failures, seconds, expected):
    watch = Watch()
    watch.detector.targets = targets(failures=failures)
    watch.probe(seconds=0, status="it answered HTTP 500")
    assert bool(watch.detector.reason_to_sweep(START + timedelta(seconds=seconds))) == expected
