"""A site's incidents as a client counts them. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, zip_longest

from auditor.model.base import Json
from auditor.rules import RULES, Topic
from auditor.text.for_clients import Explanation, explain

OUTAGE = "page-unreachable"


@dataclass(frozen=True)
class Incident:
    rule: str
    since: datetime
    until: datetime | None
    resolution: str | None = None
    findings: Sequence[Json] = ()

    @property
    def explanation(self) -> Explanation:
        return explain(self.rule)

    @property
    def tools(self) -> list[str]:
        return sorted({tool for finding in self.findings for tool in finding["tools"]})

    @property
    def pages(self) -> list[str]:
        return sorted({page for finding in self.findings for page in finding.get("pages", [])})

    @property
    def is_loss(self) -> bool:
        """Whether visitors lost anything. The other errors say only that we got no verdict."""
        return self.rule == OUTAGE or self.rule not in RULES or RULES[self.rule].topic is not Topic.LOADING

    def is_open_at(self, moment: datetime) -> bool:
        return self.since <= moment and (self.until is None or moment < self.until)


def incidents_of(stored: Sequence[Json], sweeps: Sequence[Json]) -> list[Incident]:
    """The oldest first. A deploy that drops three tools opens three findings, but to a client it is one incident."""
    together = defaultdict(list)
    for row in stored:
        # A finding on a whole page, such as on its token, names no tool.
        finding = row["data"] | {"tools": row["data"].get("tools") or row["vanished"]}
        together[finding["rule"], row["since"], row["until"], row["resolution"]].append(finding)
    incidents = [Incident(*key, findings) for key, findings in together.items()]
    return sorted([*incidents, *_short_outages(sweeps, incidents)], key=lambda incident: incident.since)


def _short_outages(sweeps: Sequence[Json], known: Sequence[Incident]) -> Iterator[Incident]:
    """An outage that ends before it is sent is stored as no incident, but visitors met it all the same."""
    outages = [incident for incident in known if incident.rule == OUTAGE]

    def is_unlisted_outage(sweep: Json) -> bool:
        return bool(sweep["unreachable"]) and not any(outage.is_open_at(sweep["at"]) for outage in outages)

    starts = [(next(run)["at"], is_outage) for is_outage, run in groupby(sweeps, is_unlisted_outage)]
    ends = [at for at, _ in starts[1:]]
    for (since, is_outage), until in zip_longest(starts, ends):
        if is_outage:
            yield Incident(OUTAGE, since, until)
