"""The reasons to keep watching a page. Each is a pure function of one `Situation`; waiting.py combines them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from auditor.collect.tab.activity import Activity
from auditor.collect.tab.traffic import DATA_KINDS
from auditor.model.jobs import ExpectedTool

MIN_WATCH_SECONDS = 6
"""For how long after its last progress we watch a page that can still register a tool."""
MAX_WATCH_SECONDS = 12
"""However much progress it makes, since some pages never stop."""
QUIET_SECONDS = 1
_ARRIVAL_MARGIN_SECONDS = 0.5
_MIN_CPU_SECONDS = 4
_MIN_ANIMATION_FRAMES = 60 * MIN_WATCH_SECONDS
# For how long a request that makes no progress is a reason to wait. See `request_timeout`.
_OWN_SCRIPT_SECONDS, SCRIPT_SECONDS, _OTHER_REQUEST_SECONDS = 14, 10, 6


@dataclass(frozen=True)
class OpenRequest:
    kind: str
    seconds: float
    """For how long it has made no progress."""
    is_own: bool = True
    """It goes to the site's own domain."""
    is_poll: bool = False


@dataclass(frozen=True)
class Situation:
    """The lengths of time that say `watched` leave out what a busy machine or page has added to our waits."""

    activity: Activity
    requests: Sequence[OpenRequest] = ()
    """All that are open, but for the top document's."""
    document_is_open: bool = False
    has_loaded: bool = True
    has_tools: bool = True
    has_frames: bool = False
    has_socket: bool = False
    has_polled: bool = False
    is_scan_pending: bool = False
    age: float = 0
    """Seconds since the navigation, on the page's clock."""
    watched: float = 0
    """Since the page got ready; before that, since we began."""
    watched_since_progress: float = 0
    """Since it loaded, loaded a script, registered a new tool or opened a new channel."""
    watched_since_new_tool: float = float("inf")
    watched_since_request: float = 0
    slowest_arrival: float = 0
    """The age at which the slowest of the expected tools registered last time."""
    missing: Collection[ExpectedTool] = ()
    """The expected tools that are not there, and whose absence has no plain cause."""

    def has(self, sign: str) -> bool:
        return sign in self.activity.signs


Condition = Callable[[Situation], bool]


# The page is still getting ready.


def document_is_loading(page: Situation) -> bool:
    waits_for_load_event = not page.has_loaded and not page.requests and page.watched_since_request < MIN_WATCH_SECONDS
    return page.document_is_open or waits_for_load_event


def request_is_pending(page: Situation) -> bool:
    """A request counts for a limited time, since it may never end. Adverts never stop, so late ones do not count."""
    is_late = page.watched >= MAX_WATCH_SECONDS and page.has_tools
    return any(
        request.seconds < request_timeout(request, page.has_tools)
        for request in page.requests
        if not request.is_poll and (not is_late or (request.is_own and request.kind == "Script"))
    )


def request_timeout(request: OpenRequest, page_has_tools: bool) -> float:
    if request.kind == "Script" and request.is_own:
        return _OWN_SCRIPT_SECONDS if page_has_tools else float("inf")
    if request.kind in ("Script", "Stylesheet", "Document") or (request.kind in DATA_KINDS and not page_has_tools):
        return SCRIPT_SECONDS
    return _OTHER_REQUEST_SECONDS


def own_scripts_are_arriving(page: Situation) -> bool:
    return any(each.kind == "Script" and each.is_own and each.seconds < SCRIPT_SECONDS for each in page.requests)


def main_thread_is_busy(page: Situation) -> bool:
    """Some pages compute for ever, so this ends once the page has had its time on a processor."""
    return is_starved(page) or (page.activity.is_busy and page.watched < MAX_WATCH_SECONDS)


def is_starved(page: Situation) -> bool:
    return page.activity.is_busy and page.activity.cpu_seconds < _MIN_CPU_SECONDS


def tools_are_arriving(page: Situation) -> bool:
    can_go_on = page.activity.has_timers or page.activity.has_new_callbacks or can_still_register(page)
    return page.has("registering") or (page.watched_since_new_tool < QUIET_SECONDS and can_go_on)


def tools_are_promised(page: Situation) -> bool:
    """The page has called `waitForToolsUntil`, and that promise is pending."""
    return page.has("tools-promised")


def browser_is_scanning_tools(page: Situation) -> bool:
    return page.is_scan_pending


def layout_may_shift(page: Situation) -> bool:
    """Lighthouse counts shifts until a second after the last request."""
    left, activity = QUIET_SECONDS - page.watched_since_request, page.activity
    has_early_timeout = activity.timeout_in is not None and activity.timeout_in < left
    return (
        left > 0
        and page.watched < MIN_WATCH_SECONDS
        and (has_early_timeout or page.has("interval") or can_still_register(page))
    )


# The channels by which a page that is ready can still register a tool. Timers are not one: we run those ahead.


def has_socket(page: Situation) -> bool:
    return page.has_socket or page.has("socket")


def has_worker(page: Situation) -> bool:
    return page.has("worker")


def frame_may_send_message(page: Situation) -> bool:
    return page.has_frames and page.has("hears-messages")


def is_animating(page: Situation) -> bool:
    return page.has("animation")


def runs_frame_loop(page: Situation) -> bool:
    return page.activity.has_new_callbacks


def awaits_resource(page: Situation) -> bool:
    """An image or a frame runs the page's code only if the page listens for its load."""
    runs_code = ("Script", "Stylesheet", *DATA_KINDS)
    return any(request.kind in runs_code or page.has("hears-loads") for request in page.requests)


def is_polling(page: Situation) -> bool:
    return page.has_polled and page.activity.has_timers


def works_in_background(page: Situation) -> bool:
    """It has asked for work that is done off its main thread, as by IndexedDB or WebAssembly."""
    return page.has("background")


CHANNELS: Sequence[Condition] = (
    has_socket,
    has_worker,
    frame_may_send_message,
    is_animating,
    runs_frame_loop,
    awaits_resource,
    is_polling,
    works_in_background,
)


def can_still_register(page: Situation) -> bool:
    return any(channel(page) for channel in CHANNELS)


def channel_may_deliver(page: Situation) -> bool:
    # A busy machine draws fewer frames a second.
    lacks_frames = runs_frame_loop(page) and page.activity.callbacks < _MIN_ANIMATION_FRAMES
    is_recent = page.watched_since_progress < MIN_WATCH_SECONDS
    return page.watched < MAX_WATCH_SECONDS and (lacks_frames or (is_recent and can_still_register(page)))


def expected_tool_may_come(page: Situation) -> bool:
    is_due = any(page.age < latest_arrival(tool) for tool in page.missing)
    return is_due and (can_still_register(page) or page.activity.is_busy)


def usual_tools_may_come(page: Situation) -> bool:
    """For a page that may be as it was: a known tool is missing, or the slowest of them used to come later."""
    is_early = page.age < page.slowest_arrival + _ARRIVAL_MARGIN_SECONDS
    return channel_may_deliver(page) and (is_early or any(page.age < latest_arrival(tool) for tool in page.missing))


def expected_tool_may_be_timed(page: Situation) -> bool:
    return bool(page.missing) and page.activity.has_timers


def latest_arrival(tool: ExpectedTool) -> float:
    """The page's age until which a missing tool is waited for. A lost one gets as long as it used to take."""
    if not tool.lost:
        return float("inf")
    return 0 if tool.registered_after is None else 1.25 * tool.registered_after + QUIET_SECONDS
