"""The lists of sites, tokens and rules."""

from typing import get_args

from sqlite_utils import Database

from auditor.model.base import Json, utcnow
from auditor.model.state import Health
from auditor.rules import RULES
from auditor.store import sites
from auditor.store.rows import Paging
from auditor.store.sites import SiteFilter
from auditor.text.for_clients import explain
from dashboards.context import Context
from dashboards.inputs import choice, paged, paging, site_filter


async def overview(context: Context) -> Json:
    state = choice(context, "state", get_args(Health))
    return await context.read(_overview, site_filter(context), state, paging(context))


def _overview(db: Database, wanted: SiteFilter, state: str, asked: Paging) -> Json:
    """`counts` follows every filter but the state, since each count is a tab that sets the state."""
    now, ids = utcnow(), sites.matching_ids(db, wanted)
    return {
        **paged("sites", sites.list_sites(db, now, asked, ids, state), asked),
        "counts": sites.count_by_state(db, now, ids),
        "tags": sites.all_tags(db),
    }


async def tokens(context: Context) -> Json:
    asked = paging(context)
    return paged("tokens", await context.read(sites.list_tokens, utcnow(), asked), asked)


async def rules(context: Context) -> Json:
    """The rules that are open somewhere come first."""
    open_on = await context.read(sites.sites_by_rule)
    ordered = sorted(
        RULES.values(), key=lambda rule: (rule.id not in open_on, rule.advice, -rule.severity.rank, rule.id)
    )
    return {
        "rules": [
            {
                "id": rule.id,
                "title": rule.title,
                "severity": rule.severity,
                "advice": rule.advice,
                "text": explain(rule.id, rule.severity).meaning if context.is_shared else rule.text,
                **open_on.get(rule.id, {"sites": 0, "by_severity": {}}),
            }
            for rule in ordered
        ]
    }
