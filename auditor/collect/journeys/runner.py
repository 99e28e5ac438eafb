"""Runs steps in one open page. Journeys, `[[sites.calls]]`, smoke calls, logins and plain scenarios all use it."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any, cast

from playwright.async_api import Error, StorageState
from playwright.async_api import TimeoutError as ActionTimeoutError

from auditor.collect import limits
from auditor.collect.auth.redaction import redact
from auditor.collect.browser.connection import TOO_MUCH_DATA
from auditor.collect.browser.counted_session import CountedSession
from auditor.collect.journeys.actions import StepError, act
from auditor.collect.journeys.attempt import Attempt
from auditor.collect.journeys.inputs import arguments_of, off_the_preview, refusal
from auditor.collect.journeys.invocation import FoundTool, Invoker, Response
from auditor.collect.journeys.matching import judge_result
from auditor.collect.journeys.outputs import value_of
from auditor.collect.journeys.privacy import Mask, ids_in
from auditor.collect.journeys.stacks import marker
from auditor.collect.journeys.verdicts import CallEvidence, Verdict, judge_call
from auditor.collect.journeys.watch import RequestWatch
from auditor.collect.journeys.watched import WatchedStep, wait_until
from auditor.collect.network.gate import Gate
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.schemas import read_missing_schemas
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter, WaitPolicy
from auditor.config import Site
from auditor.config.placeholders import Values, as_text
from auditor.config.steps import Step, has_calls
from auditor.model.base import Json, utcnow
from auditor.model.jobs import ExpectedTool
from auditor.model.tools import Definition, Tool
from auditor.web.urls import host_of, origin_of, registrable_domain, resolve

CALL_SHIMS = ("journeys/mark_calls",)
"""The scripts that a page needs before its own, if its tools are to be called."""

_ACTION_SHARE_OF_TIMEOUT = 1 / 3
_GRACE_SECONDS = 5
"""Beyond `within`, so that a slow call is not taken for one that never ends."""
_SMOKE_SECONDS = 20
_AFTER_CALL_SECONDS = 0.1
_PENDING_REQUEST_SECONDS = 3
_AFTER_LAST_CALL_SECONDS = 1.5
_NOT_LOADED = Verdict("failed", "its page did not load", "page")
_TOO_MANY_EVENTS = Verdict(
    "failed", f"it caused more than {limits.FLOODS * limits.EVENT_BYTES // 2**20} MB of browser events", "limit"
)
_TOO_LARGE_UPLOAD = Verdict(
    "failed", f"it tried to send more than {limits.UPLOAD_BYTES // 2**20} MB in one request, which we refuse", "limit"
)


class Runner:
    def __init__(
        self, tab: Tab, site: Site, steps: Sequence[Step], *, origins: Sequence[str] = (), gate: Gate | None = None
    ) -> None:
        """`steps` are all that may be run. A secret goes only to an origin that they or `origins` name."""
        self.tab, self._site, self._gate = tab, site, gate
        named = (resolve(site.url, step.goto) or site.url for step in steps if step.goto)
        self._trusted = {origin_of(url) for url in (site.url, *named, *origins)}
        self._preview_origins = {site.origin, *map(origin_of, origins)} - site.live_origins
        self._is_watched = has_calls(steps) or bool(site.live_origins)
        self._clock, self._today = PageClock(tab), utcnow().date()
        self._cookies: StorageState | None = None
        self._step_deadline: asyncio.Timeout | None = None
        self.captured: Json = {}
        self.returned_ids: set[str] = set()
        self.is_stuck = False
        """The page has hung or crashed, and is of no use for another step."""
        self.limit_reached: str | None = None
        """Why the last wait ended early."""

    async def start(self) -> None:
        page = self.tab.page
        page.set_default_timeout(self._site.timeout.total_seconds() * 1000 * _ACTION_SHARE_OF_TIMEOUT)
        self.tab.on(TOO_MUCH_DATA, lambda _: self._note_floods(0))
        if self._is_watched:
            session = CountedSession(await page.context.new_cdp_session(page))
            session.on(TOO_MUCH_DATA, lambda _: self._note_floods(1))
            top_frame_id = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
            self._invoker = Invoker(self.tab, session)
            self._watch = RequestWatch(self.tab, session, top_frame_id, self._site.live_origins)
            await self._invoker.start()
            await self._watch.start()

    async def finish(self) -> None:
        """Waits for the requests that a tool starts just after it returns, and then ends the page's scripts."""
        await wait_until(lambda: self._is_flooded, _AFTER_LAST_CALL_SECONDS)
        await self._watch.stop()

    def find(self, name: str, *, in_top_frame: bool | None = None) -> FoundTool | None:
        """In the page as it is now. The top document's comes first."""
        registry, top_id = self.tab.registry, self.tab.top_id
        for frame_id in sorted(registry.by_frame, key=lambda frame_id: frame_id != top_id):
            is_offered = name in registry.by_frame[frame_id] and (frame_id, name) not in registry.rejections
            if is_offered and in_top_frame in (None, frame_id == top_id):
                return FoundTool(frame_id, registry.by_frame[frame_id][name])
        return None

    async def wait_for(
        self,
        tools: Sequence[ExpectedTool],
        seconds: float | None = None,
        first: Callable[[Waiter], Coroutine[Any, Any, object]] | None = None,
    ) -> None:
        """Until the page is ready and has these tools, or cannot get them any more.

        It waits as a visit does, but in real time, and starts again in each new document.
        """

        async def in_this_document(waiter: Waiter) -> bool:
            if first:
                await first(waiter)
            await waiter.until_expected_are_there()
            await read_missing_schemas(self.tab, self._clock)
            return True

        least = self._site.wait.total_seconds() if self._site.wait else 0
        policy = WaitPolicy(seconds or self._site.timeout.total_seconds(), least, Expectations(tools))
        self.limit_reached = None
        try:
            async with asyncio.timeout(policy.timeout + least + self._site.timeout.total_seconds()):
                for _ in range(limits.NAVIGATIONS):
                    if await self.tab.within_document(in_this_document(Waiter(self.tab, policy, self._clock))):
                        return
            self.limit_reached = f"the page redirects or reloads more than {limits.NAVIGATIONS} times"
        except CutShortError as limit:
            self.limit_reached = str(limit)
        except (Error, TimeoutError):
            self.is_stuck, self.limit_reached = True, "the page hung or crashed"

    async def perform(self, step: Step, tool: Tool | None = None, known: CallEvidence | None = None) -> Attempt:
        """`tool` is the step's, if a visit has read it. That shows more of its definition than the browser reports.

        A call that was planned from that visit brings what is `known` of it, its arguments included.
        """
        call = replace(known or CallEvidence(), may_write=step.allow_writes, is_logged_in=self._site.has_session)
        attempt = Attempt(step, self.tab.page.url, call)
        # The limits on a visit's requests and events hold for each step.
        self.tab.traffic.request_count = self.tab.floods = 0
        if self._site.live_origins and not step.goto and origin_of(attempt.page) not in self._preview_origins:
            attempt.end(off_the_preview(origin_of(attempt.page)))
        elif not step.call:
            await self._act(attempt)
        elif found := self.find(step.call, in_top_frame=tool.in_top_frame if tool else None):
            # The hints are those of this load, which may have got another version of the page.
            registered = found.registration.definition
            definition = tool.model_copy(update={"annotations": registered.annotations}) if tool else registered
            arguments = (
                known.arguments if known else await asyncio.to_thread(arguments_of, step, definition, self._values)
            )
            attempt.call = replace(attempt.call, arguments=arguments)
            await self._call(attempt, found, definition)
        else:
            attempt.end(Verdict("missing", ", and ".join(filter(None, ("it is not registered", self.limit_reached)))))
        return attempt

    def was_led_away_before(self, attempt: Attempt) -> bool:
        """Whether the page has navigated, and not because of this step. A stack may not lead back to an earlier one."""
        return self._watch.last_navigator() not in (None, attempt.index)

    def verdict(self, attempt: Attempt) -> Verdict:
        """From all that is known by now."""
        call, watched = attempt.call, attempt.watched
        if watched.live_origin:
            return off_the_preview(watched.live_origin)
        if watched.has_too_large_upload:
            return _TOO_LARGE_UPLOAD
        if attempt.step.call and attempt.index is not None:
            requests = self._watch.requests_of(attempt.index) + watched.writes_elsewhere
            has_failed = call.error or call.by_response.outcome == "failed"
            if (has_failed or watched.started_worker) and not any(request.is_write for request in requests):
                # The call failed when we blocked these, or it started the worker that we could not follow.
                requests += watched.unexplained_writes
            for request in (each for each in requests if each.error):
                if self._gate and (refused := self._gate.refusal(request.url)):
                    request.error = f"was not sent: {refused}"
                    if has_failed:
                        # Whoever's address it is, the failure may be our doing.
                        call = replace(call, domains={*call.domains, registrable_domain(host_of(request.url))})
            call = replace(call, requests=requests)
        return judge_call(call, self.mask, self._redact)

    @property
    def mask(self) -> Mask:
        return Mask(self.captured, self.returned_ids)

    @property
    def _values(self) -> Values:
        return Values(self.captured, self._today)

    @property
    def _is_flooded(self) -> bool:
        return self.tab.floods >= limits.FLOODS

    def _redact(self, text: str) -> str:
        return str(redact(text, self._site, self._cookies))

    def _note_floods(self, more: int) -> None:
        self.tab.floods += more
        if self._is_flooded and self._step_deadline and not self._step_deadline.expired():
            self._step_deadline.reschedule(0)

    @contextlib.asynccontextmanager
    async def _running(self, attempt: Attempt, seconds: float) -> AsyncIterator[None]:
        """Watches and times a step. It raises `TimeoutError` after these seconds, or when the page floods us."""
        started = time.monotonic()
        try:
            async with asyncio.timeout(seconds) as self._step_deadline:
                if self._is_watched:
                    attempt.index = await self._watch.begin(attempt.watched)
                yield
        finally:
            self._step_deadline, attempt.seconds = None, round(time.monotonic() - started, 2)

    async def _act(self, attempt: Attempt) -> None:
        try:
            async with self._running(attempt, self._site.timeout.total_seconds()):
                await act(self.tab.page, attempt.step, self._site, self._values, self._trusted)
        except StepError as error:
            attempt.end(Verdict("failed", str(error), "secret" if attempt.step.fill else "page"))
        except (Error, TimeoutError) as error:
            # Playwright's own text may quote what was typed.
            why = "it found nothing to act on in time" if isinstance(error, ActionTimeoutError) else "it failed"
            verdict = _NOT_LOADED if attempt.step.goto else Verdict("failed", why, "selector")
            attempt.end(_TOO_MANY_EVENTS if self._is_flooded else verdict)

    async def _call(self, attempt: Attempt, found: FoundTool, tool: Definition) -> None:
        step, document = attempt.step, self.tab.traffic.last_document.get(found.frame_id)
        frame_url = document.url if document and found.frame_id != self.tab.top_id else attempt.page
        # For a tool in another party's frame, that party's domain counts too.
        domains = {registrable_domain(host_of(url)) for url in (self._site.url, attempt.page, frame_url)}
        attempt.call = replace(attempt.call, domains=domains)
        if origin_of(frame_url) in self._site.live_origins:
            attempt.end(off_the_preview(origin_of(frame_url)))
        elif step.has_secrets and origin_of(frame_url) not in self._trusted:
            detail = f"it would give a secret to {origin_of(frame_url)}, which the config does not name"
            attempt.end(Verdict("refused", detail, "secret"))
        elif refused := await asyncio.to_thread(refusal, step, tool, attempt.call.arguments):
            attempt.end(replace(refused, detail=self.mask.text(refused.detail)))
        elif response := await self._invoke(attempt, found, is_form=tool.kind == "declarative"):
            with contextlib.suppress(Error):
                self._cookies = cast(StorageState, {"cookies": await self.tab.page.context.cookies()})
            if response.output is not None:
                attempt.result = lambda: self._redact(as_text(value_of(response.output)))
                # The next page's JSON-LD is public, and nearly always holds that page's own address.
                self.returned_ids |= set() if response.left_page else ids_in(as_text(value_of(response.output)))
            verdict, captured = await judge_result(step, tool, response, self._values, is_smoke=attempt.call.is_smoke)
            attempt.call = replace(attempt.call, error=response.error, by_response=verdict)
            self.captured |= captured

    async def _invoke(self, attempt: Attempt, found: FoundTool, *, is_form: bool) -> Response | None:
        step, tab = attempt.step, self.tab
        watched = attempt.watched = WatchedStep(may_write=step.allow_writes, is_form=is_form)
        allowed = _SMOKE_SECONDS if attempt.call.is_smoke else step.within.total_seconds() + _GRACE_SECONDS
        try:
            async with self._running(attempt, allowed):
                index = attempt.index or 0
                begin = (tab.channel, marker(index), step.call)
                watched.is_marked = await tab.run("journeys/begin_call", *begin, frame_id=found.frame_id) or is_form
                response = await self._invoker.invoke(
                    found, attempt.call.arguments, lambda: self._watch.may_have_navigated(index)
                )
        except (TimeoutError, Error) as error:
            self.is_stuck, too_late = True, f"it gave no result within {allowed:g} s"
            why = too_late if isinstance(error, TimeoutError) else "the page broke during the call"
            attempt.end(_TOO_MANY_EVENTS if self._is_flooded else Verdict("failed", why))
            return None
        attempt.seconds = response.seconds
        await asyncio.sleep(_AFTER_CALL_SECONDS)
        await wait_until(lambda: self._is_flooded or not self._watch.has_pending(index), _PENDING_REQUEST_SECONDS)
        if self._is_flooded:
            self.is_stuck = True
            attempt.end(_TOO_MANY_EVENTS)
            return None
        return response


async def run_steps(tab: Tab, site: Site, steps: Sequence[Step], origins: Sequence[str] = ()) -> None:
    """For a login, or a scenario that only prepares its page. Raises `StepError` for the first step that fails."""
    runner, failure = Runner(tab, site, steps, origins=origins), None
    await runner.start()
    for number, step in enumerate(steps, 1):
        if failure and not step.always:
            continue
        if step.call:
            await runner.wait_for([ExpectedTool(name=step.call)])
        if not (verdict := runner.verdict(await runner.perform(step))).works:
            failure = failure or f"step {number} ({step}): {verdict.detail}"
    if failure:
        raise StepError(failure)
