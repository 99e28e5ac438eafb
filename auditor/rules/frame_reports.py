"""The tree of frames in a page's report."""

from collections.abc import Iterator

from auditor.model.report import FrameReport
from auditor.model.visit import Frame
from auditor.rules.frames import blocked_by
from auditor.rules.page import Page
from auditor.rules.token_choice import best_by_vendor


def frame_reports(page: Page) -> list[FrameReport]:
    """The frames below the top document."""
    return list(_frames(page, page.top, 1))


def _frames(page: Page, parent: Frame, depth: int) -> Iterator[FrameReport]:
    blocking_ids = {frame.blocked.frame_id for frame in page.visit.frames if frame.blocked}
    for frame in page.visit.frames:
        if frame.parent_id == parent.id:
            yield FrameReport(
                url=frame.url,
                api=frame.api,
                tools_allowed=frame.tools_allowed,
                tokens=best_by_vendor(page.tokens_of(frame)) if _offers_tools(page, frame) else {},
                depth=depth,
                allow=frame.allow,
                blocked_by=blocked_by(page, frame),
                breaks_chain=bool(frame.blocked and (frame.id in blocking_ids or parent.tools_allowed)),
            )
            yield from _frames(page, frame, depth + 1)


def _offers_tools(page: Page, frame: Frame) -> bool:
    """Or tries to: a blocked frame's token matters as soon as the block is lifted."""
    return bool(frame.tools or frame.refusals or frame.has_tool_forms or page.dormant_in(frame))
