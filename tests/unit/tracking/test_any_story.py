"""The principles of tracking, for any story of a site with several pages, through the real judge and store."""

import itertools
import shutil
import sys
from dataclasses import dataclass, field

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from auditor.model.page_key import PageKey
from auditor.store import Store, mutes
from auditor.store.incident_evidence import with_evidence
from tests.support.stories import CART, HOME, SCREENS, SHOP, Story, by_screen, days_ago, failing, with_scripts

BILLING = f"{SHOP}/billing"
"""It is discovered. The cart is listed, until it is taken out of the config."""
URLS, TOOLS = st.sampled_from([HOME, CART, BILLING]), st.sampled_from("abc")
ON_SCREENS = st.sampled_from([SCREENS, SCREENS, ["phone"], ["desktop"]])
SWEEPS_TO_SETTLE = 4


@dataclass
class Page:
    """What a page really serves."""

    tools: dict[str, set[str]]
    status: dict[str, int] = field(default_factory=lambda: dict.fromkeys(SCREENS, 200))
    is_expired: bool = False
    scripts: dict[str, str] = field(default_factory=dict)
    """For a tool whose script fails: `missing`, `throwing` or `hanging`."""
    mixed: str | None = None
    """The tool that every third load lacks."""
    has_bad_server: bool = False
    """Every fourth load answers 502."""
    loads: itertools.count = field(default_factory=itertools.count)

    def works(self, screen, tool):
        is_up = self.status[screen] == 200 and not (self.is_expired or self.has_bad_server)
        return is_up and tool in self.tools[screen] and tool not in self.scripts and tool != self.mixed

    def on(self, screen):
        def load(job):
            if self.status[screen] != 200:
                return failing(self.status[screen])(job)
            if (number := next(self.loads)) % 4 == 0 and self.has_bad_server:
                return failing(502)(job)
            names = self.tools[screen] - {self.mixed if number % 3 == 0 else None}
            faults = {how: [name for name in names if self.scripts.get(name) == how] for how in self.scripts.values()}
            return with_scripts(*sorted(names), days=-1 if self.is_expired else 90, **faults)(job)

        return load


class AnyStory(RuleBasedStateMachine):
    def __init__(self, store):
        super().__init__()
        self.story = Story(store.__enter__())
        self.story.discovered = [BILLING]
        tools = {HOME: "ab", CART: "ab", BILLING: "ac"}
        self.pages = {url: Page({screen: set(names) for screen in SCREENS}) for url, names in tools.items()}
        self.listed, self.ignored, self.planned = [HOME, CART], [], set()
        self.owed = set()
        """Each page, screen and tool that has worked, and that nobody has excused."""

    @initialize()
    def first_sweep(self):
        self.sweep()
        self.owed = {
            (url, screen, tool) for url, page in self.pages.items() for screen in SCREENS for tool in page.tools[screen]
        }

    @rule(url=URLS, tool=TOOLS, screens=ON_SCREENS)
    def add_or_remove_a_tool(self, url, tool, screens):
        is_there = tool in self.pages[url].tools[screens[0]]
        for screen in screens:
            (self.pages[url].tools[screen].discard if is_there else self.pages[url].tools[screen].add)(tool)
        self.sweep()

    @rule(url=URLS, other=URLS, tool=TOOLS)
    def move_a_tool(self, url, other, tool):
        for screen in SCREENS:
            self.pages[url].tools[screen].discard(tool)
            self.pages[other].tools[screen].add(tool)
        self.sweep()

    @rule(url=URLS, screens=ON_SCREENS, status=st.sampled_from([200, 404, 500]))
    def answer(self, url, screens, status):
        self.pages[url].status |= dict.fromkeys(screens, status)
        self.sweep()

    @rule(url=URLS)
    def let_the_token_expire_or_renew_it(self, url):
        self.pages[url].is_expired ^= True
        self.sweep()

    @rule(url=URLS, tool=TOOLS, how=st.sampled_from(["missing", "throwing", "hanging"]))
    def break_or_repair_a_script(self, url, tool, how):
        if self.pages[url].scripts.pop(tool, None) != how:
            self.pages[url].scripts[tool] = how
        self.sweep()

    @rule(url=URLS, tool=TOOLS)
    def start_or_end_a_rollout(self, url, tool):
        self.pages[url].mixed = None if self.pages[url].mixed else tool
        self.sweep()

    @rule(url=URLS)
    def break_or_repair_one_server(self, url):
        self.pages[url].has_bad_server ^= True
        self.sweep()

    @rule(tool=TOOLS, is_ahead=st.booleans())
    def accept(self, tool, is_ahead):
        self.planned |= {tool} if is_ahead else set()
        self.story.accept(tool, until=days_ago(-1) if is_ahead else None)
        self.owed = {(url, screen, name) for url, screen, name in self.owed if name != tool}

    @rule(muted=st.sampled_from(["", "tool-lost", "script-failed"]), is_on=st.booleans())
    def mute(self, muted, is_on):
        self.story.write(mutes.set_mute, SHOP, muted, days_ago(-1) if is_on else None)

    @rule(lists_cart=st.booleans(), ignored=st.lists(TOOLS, max_size=1))
    def edit_the_config(self, lists_cart, ignored):
        self.listed, self.ignored = [HOME, CART] if lists_cart else [HOME], ignored
        self.sweep()

    @rule()
    def settle(self):
        """Once the site has been as it is for a while, it sends nothing more, and each tool is accounted for."""
        for _ in range(SWEEPS_TO_SETTLE):
            self.sweep()
        is_damped = any(flips.is_noisy for places in self.story.state.flips.values() for flips in places.values())
        is_deciding = any(doubt.mix for page in self.story.state.pages.values() for doubt in page.doubts.values())
        assert not self.sweep() or is_damped or is_deciding
        for url, screen, tool in self.owed:
            assert self.pages[url].works(screen, tool) or self.is_in_an_error(url, tool), (url, screen, tool)
        watched = [url for url in self.pages if PageKey(url) in self.story.state.pages]
        working = {each for each in itertools.product(watched, SCREENS, "abc") if self.pages[each[0]].works(*each[1:])}
        self.owed |= {each for each in working if self.is_known(*each) and each[2] not in self.planned}

    def teardown(self):
        """Every opening ends exactly once, at the latest when the site is removed."""
        if not sys.exception():
            self.settle()
        self.story.rewrite({"url": "https://other.test"}, webhooks=[{"url": "http://127.0.0.1:9/"}])
        self.story.sweep(with_scripts("a"))
        events = "SELECT type, data FROM events WHERE type LIKE 'finding.%' AND suppressed IS NULL"
        delivered = " AND number IN (SELECT event_number FROM deliveries)"
        try:
            for sql in (events, events + delivered):
                opened = set()
                for row in self.story.rows(f"{sql} ORDER BY number"):
                    key = (row["data"]["rule"], row["data"]["severity"], row["data"]["subject"])
                    (opened.add if row["type"] == "finding.opened" else opened.remove)(key)
                assert opened == set()
            assert self.story.rows("SELECT rule FROM incidents WHERE until IS NULL") == []
        finally:
            self.story.store.__exit__(None, None, None)

    def sweep(self):
        site = {"url": SHOP, "pages": self.listed, "discover": 1, "ignore_tools": self.ignored}
        self.story.rewrite(site, webhooks=[{"url": "http://127.0.0.1:9/"}])
        sent = self.story.sweep(
            {url: by_screen(page.on("phone"), page.on("desktop")) for url, page in self.pages.items()}
        )
        for event in self.story.events:
            if event.type == "finding.resolved" and event.data.resolution == "fixed" and event.data.severity == "error":
                self.check_that_it_works(event.data)
        latest = "SELECT data FROM events WHERE type = 'tools.changed' AND at = (SELECT max(at) FROM sweeps)"
        changes = [change for row in self.story.rows(latest) for change in row["data"]["changes"]]
        self.owed = {each for each in self.owed if not self.is_excused(changes, *each)}
        return sent

    def check_that_it_works(self, finding):
        for page, tool in itertools.product((self.pages[key.url] for key in finding.pages), finding.tools):
            is_elsewhere = len(finding.pages) > 1 or tool == page.mixed or tool in self.ignored or page.has_bad_server
            assert is_elsewhere or any(page.works(screen, tool) for screen in SCREENS), finding

    def is_excused(self, changes, url, screen, tool):
        has_moved = any(each["tool"] == tool and each["summary"].startswith(f"Moved from {url} to") for each in changes)
        others = (page for key, page in self.story.state.pages.items() if key.url != url)
        is_down = url == BILLING and self.pages[url].status[screen] != 200
        is_spare = is_down and any(each.name == tool for page in others for each in page.tools)
        return has_moved or is_spare or tool in self.ignored or url not in [*self.listed, BILLING]

    def is_known(self, url, screen, tool):
        """A tool that has only just been added may still be rolling out."""
        page = self.story.state.pages[PageKey(url)]
        is_there = any(each.name == tool and screen in each.devices for each in page.tools)
        return is_there and tool not in page.doubts and tool not in self.ignored

    def is_in_an_error(self, url, tool):
        errors = [each.model_dump(mode="json") for each in self.story.state.findings if each.severity == "error"]
        return any(
            url in error["pages"]
            and not error["held"]
            and (tool in error["tools"] + error["lost_tools"] or error["rule"] == "page-unreachable")
            for error in self.story.read(with_evidence, SHOP, errors)
        )


@pytest.mark.usefixtures("store")
def test_any_story_keeps_the_principles(tmp_path, empty_database):
    paths = (shutil.copyfile(empty_database, tmp_path / f"{number}.db") for number in itertools.count())
    # Shrinking a story would take many minutes.
    few = settings(max_examples=settings().max_examples // 12 + 1, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(lambda: AnyStory(Store(next(paths))), settings=few)
