"""The probe against a real server, with written evidence in place of the browser."""

import asyncio
import contextlib
import itertools
import secrets
from datetime import timedelta

import pytest

from auditor.model.base import utcnow
from auditor.service.inspector import Inspector
from auditor.service.schedule.sweep_runner import SweepRunner
from auditor.store.state import load_state
from tests.support.kit import Reply, enrolled, js, offer, redirect, register, script, text
from tests.support.monitor import WrittenCollector, far_off_schedule, in_event_loop, monitoring, shorten_waits, until
from tests.support.product import configured
from tests.support.stories import SHOP, failing, in_turn, loaded, made

PAGE, SCRIPT = f"{SHOP}/", f"{SHOP}/tools.js"
WITH_SCRIPT = enrolled('<script src="/tools.js"></script>')


def registered_by(url):
    return loaded(made("search").model_copy(update={"script": url}))


@pytest.fixture(autouse=True)
def _shop(monkeypatch, web):
    shorten_waits(monkeypatch)
    monkeypatch.setattr("auditor.tracking.probe.history.RESTART_TIME", timedelta(seconds=0.05))
    web[PAGE], web[SCRIPT] = WITH_SCRIPT, js(register("search"))


class Probing:
    def __init__(self, store, collector, config):
        self.collector, self.site = collector, config.sites[0]
        self.runner = SweepRunner(store, Inspector(config, collector))

    async def sweep(self, trigger="deploy"):
        await self.runner.sweep(self.site, trigger=trigger)

    async def probe(self):
        self.reason = await self.runner.prober.of(self.site).reason_to_sweep()
        return self.reason and self.reason.text

    async def reasons(self, times):
        return [reason for _ in range(times) if (reason := await self.probe())]


@pytest.fixture
def probing(web, store):
    @contextlib.asynccontextmanager
    async def start(script=SCRIPT, sweep=True, **site):
        config = configured(web, {"url": SHOP, "probe": "15s", **site})
        async with WrittenCollector(config, registered_by(script)) as collector:
            shop = Probing(store, collector, config)
            await shop.runner.sweeper.register()
            if sweep:
                await shop.sweep("schedule")
            yield shop

    return start


def with_etag(reply, etag):
    def answer(request):
        if request.headers.get("If-None-Match") == etag:
            return Reply(status=304)
        whole = reply(request) if callable(reply) else reply
        return Reply(whole.body, type=whole.type, headers=whole.headers | {"ETag": etag})

    return answer


@in_event_loop
async def test_an_unchanged_site_starts_no_sweep_and_writes_nothing(probing, store):
    async with probing() as shop:
        written = await store.write(lambda db: db.conn.total_changes)
        assert await shop.reasons(3) == []
        assert await store.write(lambda db: db.conn.total_changes) == written
        assert SHOP in shop.runner.prober.probed_at


@in_event_loop
async def test_a_script_that_changes_under_its_url_before_the_first_probe_starts_one_sweep(probing, web):
    async with probing() as shop:
        web[SCRIPT] = js(register("find"))
        assert await shop.probe() == f"{SCRIPT} changed"
        await shop.sweep()
        assert await shop.reasons(2) == []


@in_event_loop
async def test_after_a_new_bundle_the_probe_follows_the_new_one(probing, web):
    bundle = f"{SHOP}/tools.2.js"
    async with probing() as shop:
        web[PAGE], web[bundle] = enrolled(f'<script src="{bundle}"></script>'), js(register("search"))
        assert await shop.probe() == f"{PAGE} changed"
        shop.collector.evidence = registered_by(bundle)
        await shop.sweep()
        web[SCRIPT], web[bundle] = None, js("")
        assert await shop.probe() == f"{bundle} changed"


@in_event_loop
async def test_per_request_data_in_an_inline_script_neither_starts_a_sweep_nor_hides_a_change(probing, web):
    def serve(*tools):
        web[PAGE] = lambda _: enrolled(script(f"const visitor = '{secrets.token_hex()}';" + register(*tools)))

    serve("search", "track")
    async with probing(script=PAGE) as shop:
        assert await shop.reasons(6) == []
        serve("search")
        assert await shop.probe() == f"{PAGE} changed"


@in_event_loop
async def test_a_frame_that_changes_under_its_url_starts_a_sweep(probing, web):
    frame = "https://widget.test/"
    web[frame] = enrolled(offer("chat"))
    async with probing(script=frame) as shop:
        web[frame] = enrolled(offer("chat"), days=-1)
        assert await shop.probe() == f"{frame} changed"


@pytest.mark.parametrize("reply", [text("", status=500), redirect("/login")], ids=["error", "redirect"])
@in_event_loop
async def test_another_status_starts_a_sweep(probing, web, reply):
    async with probing() as shop:
        web[PAGE], web[f"{SHOP}/login"] = reply, WITH_SCRIPT
        assert await shop.probe() == f"{PAGE} changed"


@pytest.mark.parametrize(("outage_after", "follow_ups"), [(2, 1), (9, 3)])
@in_event_loop
async def test_a_deploy_that_takes_a_page_down_is_swept_again(probing, web, monkeypatch, outage_after, follow_ups):
    monkeypatch.setattr("auditor.tracking.probe.detector._MIN_GAP", timedelta(0))
    async with probing(outage_after=outage_after) as shop:
        web[PAGE], shop.collector.evidence, reasons = text("", status=500), failing(500), []
        while reason := await shop.probe():
            reasons.append(reason)
            await shop.sweep()
        assert reasons == [f"{PAGE} changed", *["the last sweep was inconclusive"] * follow_ups]


@in_event_loop
async def test_a_page_that_asked_the_browser_to_wait_is_not_probed(probing, web):
    def evidence(job):
        return (failing(429, "rate-limit", retry_after=600) if job.url.endswith("/busy") else loaded("search"))(job)

    async with probing(pages=["/", "/busy"]) as shop:
        shop.collector.evidence = evidence
        await shop.sweep("schedule")
        web.seen.clear()
        await shop.probe()
        assert web.seen
        assert web.requests("/busy") == []


@in_event_loop
async def test_one_failed_request_starts_no_sweep(probing, web):
    async with probing() as shop:
        replies = itertools.chain([text("", status=502)], itertools.repeat(WITH_SCRIPT))
        web[PAGE] = lambda _: next(replies)
        assert await shop.reasons(3) == []


@in_event_loop
async def test_a_deploy_during_a_sweep_starts_another(probing, web):
    def deploy_after_the_visit(job):
        web[SCRIPT] = js(register("find"))
        return registered_by(SCRIPT)(job)

    async with probing() as shop:
        shop.collector.evidence = deploy_after_the_visit
        await shop.sweep("schedule")
        assert await shop.probe() == f"{SCRIPT} changed"


@in_event_loop
async def test_a_deploy_that_check_now_has_covered_starts_no_sweep(probing, web):
    async with probing() as shop:
        web[SCRIPT] = js(register("find"))
        await shop.sweep("manual")
        assert await shop.probe() is None


@in_event_loop
async def test_a_change_is_still_found_after_its_sweep_failed(probing, web):
    async with probing() as shop:
        web[SCRIPT], shop.collector.evidence = js(register("find")), lambda _: 1 / 0
        with pytest.raises(ZeroDivisionError):
            await shop.sweep()
        assert await shop.probe() == f"{SCRIPT} changed"


@pytest.mark.parametrize(("tool", "reasons"), [("search", []), ("find", [f"{SCRIPT} changed"])])
@in_event_loop
async def test_a_restart_starts_a_sweep_only_if_there_was_a_deploy_meanwhile(probing, web, tool, reasons):
    async with probing():
        web[SCRIPT] = js(register(tool))
    async with probing(sweep=False) as shop:
        assert await shop.reasons(1) == reasons


@in_event_loop
async def test_switching_the_probe_on_starts_no_sweep(probing, story):
    await asyncio.to_thread(story.sweep, registered_by(SCRIPT))
    async with probing(sweep=False) as shop:
        assert await shop.reasons(2) == []
        assert SHOP in shop.runner.prober.probed_at


@in_event_loop
async def test_a_token_that_expires_in_an_unchanged_page_starts_a_sweep(probing, monkeypatch):
    async with probing() as shop:
        monkeypatch.setattr("auditor.service.probe.site_probe.utcnow", lambda: utcnow() + timedelta(days=91))
        assert await shop.probe() == "a token has expired"


@in_event_loop
async def test_a_script_with_an_etag_is_fetched_conditionally(probing, web):
    web[SCRIPT] = with_etag(js(register("search")), '"1"')
    async with probing() as shop:
        web.seen.clear()
        assert await shop.reasons(3) == []
        assert [seen.headers.get("if-none-match") for seen in web.requests(SCRIPT)] == ['"1"'] * 3
        web[SCRIPT] = with_etag(js(register("find")), '"2"')
        assert await shop.probe() == f"{SCRIPT} changed"


@in_event_loop
async def test_a_header_that_changes_behind_an_unchanged_etag_is_found_within_two_probes(probing, web):
    web[PAGE] = with_etag(WITH_SCRIPT, '"1"')
    async with probing() as shop:
        blocked = enrolled('<script src="/tools.js"></script>', headers={"Permissions-Policy": "tools=()"})
        web[PAGE] = with_etag(blocked, '"1"')
        await shop.reasons(2)
        assert shop.reason.text == f"{PAGE} changed"


@pytest.mark.parametrize("status", [429, 503])
@in_event_loop
async def test_retry_after_pauses_the_probe_of_that_host(probing, web, status):
    async with probing(pages=[f"/{number}" for number in range(9)]) as shop:
        web[f"{SHOP}/*"] = text("", status=status, headers={"Retry-After": "600"})
        web.seen.clear()
        assert await shop.reasons(3) == []
        assert 1 <= len(web.seen) <= 2


@in_event_loop
async def test_sites_on_one_host_share_its_limit(web, store):
    in_flight, most = set(), []

    async def slow(request):
        in_flight.add(request.path)
        most.append(len(in_flight))
        await asyncio.sleep(0.05)
        in_flight.remove(request.path)
        return WITH_SCRIPT

    web[f"{SHOP}/*"] = slow
    config = configured(web, *({"url": f"{SHOP}/{number}", "probe": "15s"} for number in range(6)))
    async with WrittenCollector(config, loaded("search")) as collector:
        runner = SweepRunner(store, Inspector(config, collector))
        await runner.sweeper.register()
        await asyncio.gather(*map(runner.sweep, config.sites))
    assert len(most) == 6 * len(config.sites[0].devices)
    assert max(most) <= config.network.per_host


@in_event_loop
async def test_credentials_go_to_the_site_alone_and_are_not_stored(probing, web, store):
    widget = "https://widget.test/tools.js"
    web[widget] = js(register("search"))
    async with probing(script=widget, headers={"X-Key": "correct-horse-42"}) as shop:
        await shop.probe()
    assert {seen.headers.get("x-key") for seen in web.requests(PAGE)} == {"correct-horse-42"}
    assert {seen.headers.get("x-key") for seen in web.requests(widget)} == {None}
    assert "correct-horse" not in await store.read(lambda db: "".join(db.conn.iterdump()))


@in_event_loop
async def test_a_lapsed_login_starts_one_sweep(probing, web, tmp_path):
    def log_in_again(job):
        web[PAGE] = WITH_SCRIPT
        return registered_by(SCRIPT)(job)

    (tmp_path / "state.json").write_text('{"cookies": [{"name": "session", "value": "1", "domain": "shop.test"}]}')
    async with probing(storage_state=str(tmp_path / "state.json")) as shop:
        assert web.requests(PAGE)[0].headers["cookie"] == "session=1"
        web[PAGE], shop.collector.evidence = text("", status=401), log_in_again
        assert await shop.probe() == f"{PAGE} changed"
        await shop.sweep()
        assert await shop.probe() is None


@in_event_loop
async def test_a_probe_that_crashes_does_not_fail_the_sweep(probing):
    async with probing(sweep=False) as shop:
        shop.collector.probe = lambda _: 1 / 0
        await shop.sweep("schedule")
        assert shop.collector.jobs


@in_event_loop
async def test_a_site_that_refuses_the_probe_is_named_in_a_notice(probing, web):
    web[PAGE] = text("", status=403)
    async with probing() as shop:
        assert await shop.probe() is None
        assert f"{SHOP} (it answered HTTP 403)" in shop.runner.prober.notice()


def serve_in_turn(web, url, *replies):
    turns = itertools.cycle(replies)
    web[url] = lambda _: next(turns)


@in_event_loop
async def test_a_lost_comma_starts_a_sweep(probing, web):
    async with probing() as shop:
        web[SCRIPT] = js(register("search").replace(",", "", 1))
        assert await shop.probe() == f"{SCRIPT} changed"


@in_event_loop
async def test_two_versions_in_turn_start_one_sweep_and_another_when_one_has_won(probing, web):
    async with probing() as shop:
        serve_in_turn(web, SCRIPT, js(register("find")), js(register("search")))
        assert await shop.probe() == f"{SCRIPT} changed"
        assert shop.runner.prober.of(shop.site).sees_new_mix()
        for _ in range(12):
            if await shop.probe():
                await shop.sweep()
        assert await shop.reasons(12) == []
        web[SCRIPT] = js(register("find"))
        assert await shop.reasons(12)


@in_event_loop
async def test_the_sweep_for_two_versions_finds_a_mix_that_its_first_load_does_not_show(probing, web, store):
    async with probing() as shop:
        serve_in_turn(web, SCRIPT, js(""), js(register("search")))
        shop.collector.evidence = in_turn(*[registered_by(SCRIPT)] * 3, loaded())
        assert await shop.probe()
        await shop.sweep()
        assert "tool-intermittent" in [each.rule for each in (await store.read(load_state, SHOP)).findings]


@in_event_loop
async def test_each_screen_asks_in_turn_and_is_compared_with_itself(probing, web):
    def serve(phone_tool):
        web[SCRIPT] = lambda request: js(register(phone_tool if "Mobile" in request.headers["User-Agent"] else "wide"))

    serve("narrow")
    async with probing() as shop:
        web.seen.clear()
        assert await shop.reasons(4) == []
        assert ["Mobile" in each.headers["user-agent"] for each in web.requests(SCRIPT)] == [True, False] * 2
        serve("broken")
        assert await shop.reasons(1) == [f"{SCRIPT} changed"]


@in_event_loop
async def test_a_url_is_asked_for_as_the_browser_wrote_it_also_after_a_redirect(probing, web):
    asked = []
    query = "?load%5B%5D=a%2Cb&sig=%7Ex%2f"

    def note(reply):
        return lambda request: asked.append(request.raw_path) or reply

    web[SCRIPT], web[f"{SHOP}/moved.js"] = note(redirect(f"/moved.js{query}")), note(js(register("search")))
    async with probing(script=SCRIPT + query):
        assert set(asked) == {f"/tools.js{query}", f"/moved.js{query}"}


@in_event_loop
async def test_a_pinned_scenario_is_probed_with_its_pins(probing, web):
    def serve(tool_of_b):
        web[SCRIPT] = lambda request: js(register(tool_of_b if request.cookies.get("arm") == "b" else "search"))

    serve("find")
    pins = {"name": "b", "cookies": {"arm": "b"}, "headers": {"X-Canary": "1"}, "locale": "de-DE"}
    async with probing(scenarios=[pins]) as shop:
        assert await shop.reasons(2) == []
        sent = {(each.headers["accept-language"][:5], each.headers.get("x-canary")) for each in web.requests(SCRIPT)}
        assert sent == {("en-US", None), ("de-DE", "1")}
        serve("broken")
        assert await shop.probe() == f"{SCRIPT} changed"


@in_event_loop
async def test_a_configured_cookie_is_sent_beside_those_of_the_login(probing, web, tmp_path):
    (tmp_path / "state.json").write_text('{"cookies": [{"name": "session", "value": "1", "domain": "shop.test"}]}')
    async with probing(storage_state=str(tmp_path / "state.json"), headers={"Cookie": "arm=b"}):
        assert {each.headers["cookie"] for each in web.requests(PAGE)} == {"session=1; arm=b"}


@pytest.mark.parametrize("failed_requests", [1, 2])
@in_event_loop
async def test_a_server_that_restarts_starts_no_sweep(probing, web, failed_requests):
    web[PAGE] = with_etag(WITH_SCRIPT, '"before"')
    async with probing() as shop:
        failures = [text("", status=503)] * failed_requests
        web[PAGE] = lambda request: failures.pop() if failures else with_etag(WITH_SCRIPT, '"after"')(request)
        assert await shop.reasons(4) == []


@in_event_loop
async def test_an_outage_and_its_end_are_swept_but_are_no_deploy(probing, web):
    async with probing() as shop:
        for reply in (text("", status=503), WITH_SCRIPT):
            web[PAGE] = reply
            assert await shop.probe() == f"{PAGE} stopped or began to answer"
            assert shop.reason.trigger == "outage"
            await shop.sweep("outage")
        assert await shop.reasons(4) == []


@pytest.mark.parametrize(
    ("settings", "requests"),
    [({}, 1), ({"locale": "de"}, 4), ({"cookies": {"arm": "b"}}, 4), ({"headers": {"X-Key": "1"}}, 4)],
    ids=["plain", "locale", "cookie", "header"],
)
@in_event_loop
async def test_sites_share_a_fetch_unless_they_have_credentials_or_pins(web, store, monkeypatch, settings, requests):
    platform, hosts = "https://cdn.test/tools.js", [f"shop{number}.test" for number in range(4)]
    web[platform] = js(register("search"))
    for host in hosts:
        web[host] = enrolled(f'<script src="{platform}"></script>')
    config = configured(web, *({"url": host, "probe": "1h", "devices": "phone", **settings} for host in hosts))
    monkeypatch.setattr("auditor.service.probe.site_probe.MAX_SHARED_AGE_SECONDS", 600)
    async with WrittenCollector(config, registered_by(platform)) as collector:
        runner = SweepRunner(store, Inspector(config, collector))
        await runner.sweeper.register()
        await asyncio.gather(*map(runner.sweep, config.sites))
        probes = [runner.prober.of(site) for site in config.sites]
        web.seen.clear()
        assert await asyncio.gather(*(probe.reason_to_sweep() for probe in probes)) == [None] * 4
        assert len(web.requests(platform)) == requests
        web[platform] = js(register("find"))
        reasons = await asyncio.gather(*(probe.reason_to_sweep() for probe in probes))
    assert {reason.text for reason in reasons} == {f"{platform} changed"}
    assert len({reason.changes for reason in reasons}) == 1


@in_event_loop
async def test_a_first_reading_outside_a_sweep_is_stored(probing, web, store):
    async with probing():
        await store.write(lambda db: db.execute("DELETE FROM probe_states"))
    async with probing(sweep=False) as shop:
        assert await shop.reasons(2) == []
    web[SCRIPT] = js(register("find"))
    async with probing(sweep=False) as shop:
        assert await shop.probe() == f"{SCRIPT} changed"


@in_event_loop
async def test_the_monitor_sweeps_only_the_site_that_was_deployed(web, tmp_path, monkeypatch):
    monkeypatch.setattr("auditor.service.probe.prober.next_repetition", lambda site, every, now: now + every / 100)
    web["other.test"] = enrolled()
    config = {"sites": [SHOP, "other.test"], "network": web.network, "defaults": far_off_schedule() | {"probe": "5s"}}
    async with monitoring(tmp_path, loaded("search"), **config) as watched:
        await watched.idle()
        web[PAGE] = enrolled("")
        deployed = "SELECT url FROM sweeps JOIN sites ON sites.id = site_id WHERE trigger = 'deploy'"
        assert await until(lambda: watched.column(deployed)) == [SHOP]
        assert SHOP in (await watched.monitor.status()).probed_at
