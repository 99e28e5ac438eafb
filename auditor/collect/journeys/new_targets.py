"""Guards the windows and shared workers that a step opens.

A page's session never hears their requests, and one that we attach comes too late. The browser's own session pauses the
requests of every target that starts after it, in all profiles, so most of what it hears is passed on at once.
"""

from collections.abc import Collection, Iterator, Sequence

from playwright.async_api import Page

from auditor.collect.browser.connection import Session
from auditor.collect.journeys.watched import Background, WatchedStep, paused_request, resume
from auditor.model.base import Json
from auditor.web.urls import origin_of

# Only these can have a method other than GET and POST.
_SCRIPTED_TYPES = ("XHR", "Fetch")


class NewTargets:
    def __init__(self, page: Page, steps: Sequence[WatchedStep], live_origins: Collection[str]) -> None:
        """The last of `steps` is running."""
        self._page, self._steps, self._live_origins = page, steps, live_origins
        self._opened_by: dict[str, WatchedStep] = {}
        self._background = Background()
        self._profile_id = ""

    async def start(self, page_session: Session) -> None:
        context = self._page.context
        assert context.browser
        self._profile_id = (await page_session.send("Target.getTargetInfo"))["targetInfo"]["browserContextId"]
        session = await context.browser.new_browser_cdp_session()
        # A window may write as it closes, so the guard lasts as long as the profile.
        context.on("close", lambda _: self._background.start(session.detach()))
        session.on("Target.targetCreated", self._on_created)
        session.on("Fetch.requestPaused", lambda event: self._background.start(self._pass_or_block(session, event)))
        patterns = [{"resourceType": kind} for kind in _SCRIPTED_TYPES]
        patterns += [{"urlPattern": f"{origin}/*"} for origin in self._live_origins]
        kinds = [{"type": "page"}, {"type": "shared_worker"}]
        await session.send("Target.setDiscoverTargets", {"discover": True, "filter": kinds})
        await session.send("Fetch.enable", {"patterns": patterns})

    def _on_created(self, event: Json) -> None:
        target = event["targetInfo"]
        if target.get("browserContextId") != self._profile_id or not self._steps:
            return
        step = self._opened_by.get(target.get("openerId", ""), self._steps[-1])
        # The page that a call has led to may start a shared worker of its own.
        if target.get("openerId") or (target["type"] == "shared_worker" and not step.has_left_page):
            self._opened_by[target["targetId"]] = step

    async def _pass_or_block(self, session: Session, event: Json) -> None:
        request, block = paused_request(event), False
        reaches_live = request.reaches(self._live_origins)
        try:
            if (request.is_write or reaches_live) and (step := await self._opener_of(event["frameId"])):
                if reaches_live:
                    step.live_origin, block = origin_of(request.url), True
                elif not step.may_write:
                    step.writes_elsewhere.append(request)
                    block = True
        finally:
            await resume(session, event, block=block)

    async def _opener_of(self, frame_id: str) -> WatchedStep | None:
        """A target's ID is that of its top frame."""
        if frame_id in self._opened_by or not self._opened_by:
            return self._opened_by.get(frame_id)
        for window in (each for each in self._page.context.pages if each is not self._page):
            session = await self._page.context.new_cdp_session(window)
            tree = (await session.send("Page.getFrameTree"))["frameTree"]
            await session.detach()
            if frame_id in _frame_ids(tree):
                return self._opened_by.get(tree["frame"]["id"])
        return None


def _frame_ids(tree: Json) -> Iterator[str]:
    yield tree["frame"]["id"]
    for child in tree.get("childFrames", []):
        yield from _frame_ids(child)
