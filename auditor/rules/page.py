"""A loaded page on one screen, as rules see it: the evidence, and the facts that several of them derive from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

from auditor.model.evidence import Evidence
from auditor.model.policy import Policy
from auditor.model.report import Finding, Token, TokenStatus
from auditor.model.screens import join_screens
from auditor.model.tokens import Sighting
from auditor.model.tools import Tool
from auditor.model.visit import Frame, Visit
from auditor.trials.format import FEATURE, tokens_within
from auditor.trials.keys import Keyring
from auditor.trials.verify import verify
from auditor.web.urls import origin_of, without_query

_BROWSER_VERDICTS: dict[str | None, TokenStatus] = {
    "Success": "valid",
    "Expired": "expired",
    "WrongOrigin": "wrong-origin",
    "Insecure": "insecure",
    "InvalidSignature": "bad-signature",
    "Malformed": "malformed",
    "WrongVersion": "malformed",
}
_MISPLACEMENTS = {
    "outside-head": "its meta tag is outside the head",
    "name-attribute": "its meta tag says name= for http-equiv=",
    "redirect": "it is sent on a redirect, not with the page",
}


@dataclass(frozen=True)
class Page:
    evidence: Evidence
    visit: Visit
    policy: Policy
    earlier_findings: Sequence[Finding] = ()
    """For a rule of last resort: what the rules before it have found."""

    @cached_property
    def screens(self) -> list["Page"]:
        """The same page on each screen that loaded, including this one."""
        other = self.evidence.other_screen
        visits = [self.evidence.visit, other.visit if other else None]
        return [self if visit is self.visit else Page(self.evidence, visit, self.policy) for visit in visits if visit]

    @property
    def diagnosis(self) -> Visit | None:
        other = self.evidence.other_screen
        return other.diagnosis if other and other.visit is self.visit else self.evidence.diagnosis

    @cached_property
    def registered(self) -> list[Tool]:
        """The tools of all screens."""
        return reduce(join_screens, (screen.visit.tools for screen in self.screens))

    @cached_property
    def all_dormant(self) -> list[Tool]:
        """The dormant tools of all screens."""
        return reduce(join_screens, (screen.dormant for screen in self.screens))

    @property
    def top(self) -> Frame:
        return self.visit.top

    @property
    def origin(self) -> str:
        return origin_of(self.top.url)

    @property
    def complete(self) -> bool:
        return not any(screen.visit.cut_short for screen in self.screens)

    @property
    def unknown_tools(self) -> list[str]:
        return sorted({name for screen in self.screens for name in screen.visit.unknown_tools})

    @property
    def tools_elsewhere(self) -> list[str]:
        """The known tools of a screen that failed, or that this sweep did not visit."""
        visited = [screen for page in self.screens for screen in page.visit.devices]
        return [tool.name for tool in self.evidence.job.expected if not (tool.lost or tool.is_for(visited))]

    @property
    def needs_token(self) -> bool:
        """False once the API has shipped, and in a forced visit."""
        return self.evidence.browser.needs_token

    @cached_property
    def frames(self) -> dict[str, Frame]:
        return {frame.id: frame for frame in self.visit.frames}

    @cached_property
    def tools(self) -> list[Tool]:
        """The tools whose definitions are to be judged."""
        return [tool for tool in self.visit.tools if not (tool.truncated or self.policy.ignores.has_tool(tool.name))]

    @cached_property
    def tokens(self) -> list[Token]:
        return self.tokens_of(self.top)

    @cached_property
    def dormant(self) -> list[Tool]:
        """What registers only after input, or only with WebMCP forced on where a fault explains that."""
        live = {(origin_of(tool.frame), tool.name) for tool in self.visit.tools}
        after_input = {tool.name for tool in self.visit.tools_after_input}
        dormant = list(self.tools_needing_input)
        if self.diagnosis is None or not self.complete:
            return dormant
        for forced in self.diagnosis.frames:
            frame = self.deciding_frame_of(forced)
            if frame is None:
                continue
            lacks_api = not (frame.api and self.top.api)
            if forced.legacy_calls or lacks_api or frame.token_injected or frame.has_repeats:
                dormant += [
                    tool
                    for tool in forced.tools
                    if (origin_of(tool.frame), tool.name) not in live and tool.name not in after_input
                ]
        return dormant

    @cached_property
    def tools_needing_input(self) -> list[Tool]:
        live = {tool.name for tool in self.registered}
        return [tool for tool in self.visit.tools_after_input if tool.name not in live]

    def deciding_frame_of(self, forced: Frame) -> Frame | None:
        """The frame of the deciding visit that matches a frame of a forced visit."""
        if forced.parent_id is None:
            return self.top
        similar = [frame for frame in self.visit.frames[1:] if without_query(frame.url) == without_query(forced.url)]
        return min(similar, key=lambda frame: frame.url != forced.url, default=None)

    def forced_frame_of(self, frame: Frame) -> Frame | None:
        forced = self.diagnosis.frames if self.diagnosis else []
        return next((each for each in forced if self.deciding_frame_of(each) is frame), None)

    def dormant_in(self, frame: Frame) -> list[str]:
        forced = self.forced_frame_of(frame)
        return [tool.name for tool in self.dormant if forced and tool in forced.tools]

    def tokens_of(self, frame: Frame) -> list[Token]:
        if self.sandbox_of(frame):
            # A sandboxed document has no origin, so the browser says "wrong origin" of every token.
            return self.judged([each.model_copy(update={"browser_status": None}) for each in frame.tokens], frame.url)
        return self.judged(frame.tokens, frame.url)

    def sandbox_of(self, frame: Frame) -> Frame | None:
        """The outermost frame whose sandbox takes this frame's origin away."""
        above = self.sandbox_of(self.frames[frame.parent_id]) if frame.parent_id else None
        return above or (frame if frame.sandboxed_by else None)

    def judged(self, sightings: Sequence[Sighting], url: str) -> list[Token]:
        return [self._judge(sighting, url) for sighting in sightings]

    @cached_property
    def _keys(self) -> Keyring:
        return Keyring.of(self.policy.trial_keys, self.policy.edge_key)

    def _judge(self, sighting: Sighting, url: str) -> Token:
        """The browser's verdict counts. Our verifier explains it, and judges what that browser cannot."""
        injectors = self.visit.script_origins if sighting.source == "script" else []
        token = verify(sighting.text, self._keys, self.evidence.at, url, injectors)
        status, detail = token.status, token.detail
        if status == "malformed":
            # White space or a second token makes it malformed, but it still shows which trial was meant.
            inner = next(iter(tokens_within(sighting.text) or tokens_within("".join(sighting.text.split()))), "")
            token = verify(inner, self._keys, self.evidence.at, None)
            detail = detail if inner else f"{detail}: {sighting.text[:40]!r}"
        elif sighting.misplaced and status == "valid":
            status, detail = "misplaced", _MISPLACEMENTS[sighting.misplaced]
        elif sighting.browser_status and token.vendor in ("chrome", None) and token.feature == FEATURE:
            status = _BROWSER_VERDICTS.get(sighting.browser_status, "bad-signature")
            if sighting.browser_status not in _BROWSER_VERDICTS:
                detail = f"the browser says {sighting.browser_status}"
        return token.model_copy(update={"status": status, "detail": detail, "source": sighting.source})
