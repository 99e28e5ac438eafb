"""Loads with WebMCP forced on. They decide nothing, and show why a page lacks tools."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.collect.visit.plan import Purpose, VisitPlan, VisitResult
from auditor.model.base import canonical, digest
from auditor.model.cache import ForcedCache
from auditor.model.visit import Visit


class ForcedResult(NamedTuple):
    seen: Visit | None
    ran_same_code: bool
    """We hold all the code of both loads, and it is the same."""


@dataclass
class ForcedLoads:
    """A forced load is reused while it can only repeat itself: the page runs the same code, and fetches no data."""

    load: Callable[[VisitPlan], Awaitable[VisitResult]]
    kept: dict[str, ForcedCache] = field(default_factory=dict)
    """By screen and shims. It starts with those of the last sweep."""

    async def visit(self, plan: VisitPlan, deciding: VisitResult, shims: Sequence[str]) -> ForcedResult:
        """Another load of the page that the deciding visit has ended on."""
        assert isinstance(deciding.seen, Visit)
        key, basis = " ".join([plan.screen, *shims]), _basis(deciding, deciding.seen)
        if key in self.kept and self.kept[key].basis == basis:
            return ForcedResult(self.kept[key].visit, ran_same_code=True)
        url = plan.url if plan.steps else deciding.seen.top.url
        forced = await self.load(
            VisitPlan(Purpose.DIAGNOSE, plan.job, plan.site, url, plan.screen, plan.credentials, plan.steps, shims)
        )
        self.kept.pop(key, None)
        if not isinstance(forced.seen, Visit):
            return ForcedResult(None, ran_same_code=False)
        is_same_code = [each.url for each in forced.resources or []] == [each.url for each in deciding.resources or []]
        if basis and is_same_code:
            self.kept[key] = ForcedCache(basis=basis, visit=forced.seen)
        return ForcedResult(forced.seen, is_same_code)


def _basis(deciding: VisitResult, seen: Visit) -> str | None:
    """None for a page without the API, whose forms can change in ways that the deciding visit does not show."""
    if not (deciding.resources and deciding.fingerprint and seen.top.api):
        return None
    scripts = sorted((each.url, each.text) for each in deciding.resources[1:])
    tools = sorted(tool.version for tool in seen.tools)
    return digest(canonical([deciding.fingerprint.model_dump(), scripts, tools]))
