"""One visit: load a page, let it settle, and read it, all within a deadline."""

import asyncio
import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from playwright.async_api import BrowserContext, Error

from auditor.collect import limits
from auditor.collect.auth.steps import StepError, perform
from auditor.collect.gatherers import access_failures, accessibility
from auditor.collect.gatherers.page_content import read_visit
from auditor.collect.network.gate import Gate
from auditor.collect.network.http import ANONYMOUS, Credentials
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import DIAGNOSING, CutShortError, Settler, WaitPolicy
from auditor.config import Site
from auditor.config.site import Step
from auditor.model.evidence import Failure, Violation, Visit
from auditor.parsing.urls import is_web, without_query

_WAITING_SHARE_OF_TIMEOUT = 2 / 3
_NET_ERRORS = {
    "ERR_TOO_MANY_REDIRECTS": "it redirects without end",
    "ERR_EMPTY_RESPONSE": "the server closed the connection without an answer",
    "ERR_UNSAFE_PORT": "browsers refuse this port",
}
_CRASHED = f"the page crashed, or used more than {limits.RENDERER_BYTES / 2**30:.1f} GB of memory"
_RESTLESS = f"it redirects or reloads more than {limits.NAVIGATIONS} times"


@dataclass(frozen=True)
class Plan:
    url: str
    site: Site
    credentials: Credentials = ANONYMOUS
    steps: Sequence[Step] = field(default_factory=list)
    pace: WaitPolicy = DIAGNOSING
    audits: bool = False
    shims: Sequence[str] = ()


class NoVerdictError(Exception):
    def __init__(self, failure: Failure | str) -> None:
        self.failure = Failure(kind="unreachable", reason=failure) if isinstance(failure, str) else failure


async def visit(context: BrowserContext, gate: Gate, plan: Plan) -> Visit | Failure:
    seconds, tab = plan.site.timeout.total_seconds(), None
    try:
        async with asyncio.timeout(seconds):
            for _ in range(limits.NAVIGATIONS):
                tab = await Tab.open(context, plan.credentials, plan.shims)
                seen = await _visit(tab, gate, plan)
                # A page without tools that would leave after some seconds is only a way to the real one.
                onward = None if seen.tools or plan.steps else await tab.evaluate("window.heldNavigation")
                if not (onward and is_web(onward)) or without_query(onward) == without_query(seen.top.url):
                    return seen
                await tab.page.close()
                plan = replace(plan, url=onward)
            raise NoVerdictError(_RESTLESS)
    except NoVerdictError as error:
        return error.failure
    except StepError as error:
        return Failure(kind="scenario", reason=str(error))
    except TimeoutError:
        what = "kept the browser busy" if tab and tab.navigations else "gave no answer"
        return Failure(kind="unreachable", reason=f"it {what} for the whole {seconds:.0f} s")
    except Error:
        return Failure(kind="unreachable", reason=_CRASHED if tab and tab.crashed else "the page closed or broke")


async def load(tab: Tab, gate: Gate, url: str) -> None:
    try:
        await tab.page.goto(url, wait_until="commit", timeout=0)
    except Error as error:
        if "interrupted by another navigation" not in error.message:
            _check_answer(tab)
            raise NoVerdictError(_explain(error.message, gate, tab.document.url if tab.document else url)) from None
    while not tab.navigations:
        await tab.changed(0.1)
    _check_answer(tab)


async def _visit(tab: Tab, gate: Gate, plan: Plan) -> Visit:
    settler = Settler(tab, plan.pace, plan.site.timeout.total_seconds() * _WAITING_SHARE_OF_TIMEOUT)
    await load(tab, gate, plan.url)
    if plan.steps:
        with contextlib.suppress(CutShortError):
            await settler.until_idle()
        await perform(tab.page, plan.steps, plan.site)
        tab.navigations = 1
    while tab.navigations <= limits.NAVIGATIONS:
        if seen := await tab.within_document(_settle_and_read(tab, settler, plan)):
            _check_answer(tab)
            if tab.page.url.startswith("chrome-error:"):
                raise NoVerdictError(_explain("", gate, seen.top.url))
            return seen
    raise NoVerdictError(_RESTLESS)


async def _settle_and_read(tab: Tab, settler: Settler, plan: Plan) -> Visit:
    shifts_until, cut_short = 0.0, []
    violations: list[Violation] | None = None
    try:
        shifts_until = await settler.until_quiet()
        if plan.audits:
            violations = await accessibility.violations(tab, settler.seconds_left / 2)
        await settler.draw_out_late_tools()
    except CutShortError as limit:
        cut_short.append(str(limit))
        await tab.send("Page.stopLoading")
    seen = await read_visit(tab, shifts_until, plan.site.logged_in)
    return seen.model_copy(
        update={"violations": violations, "cut_short": list(dict.fromkeys(cut_short + seen.cut_short))}
    )


def _check_answer(tab: Tab) -> None:
    document = tab.document
    if document and document.status and (failure := access_failures.refusal(document.status, document.headers)):
        raise NoVerdictError(failure)


def _explain(message: str, gate: Gate, url: str) -> Failure | str:
    code = next(iter(re.findall(r"net::(ERR_\w+)", message)), "")
    if "Download is starting" in message:
        return "it is a download, not a page"
    if code == "ERR_INVALID_AUTH_CREDENTIALS":
        return Failure(kind="login", reason="it answered HTTP 401", http_status=401)
    if code.startswith(("ERR_CERT", "ERR_SSL")):
        return f"its certificate or TLS is refused ({code})"
    refused = gate.failure(url) if is_web(url) else None
    return _NET_ERRORS.get(code) or refused or f"the browser could not load it ({code or 'no reason given'})"
