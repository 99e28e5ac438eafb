"""The lists of sites, tokens and rules."""

from typing import get_args

from auditor.model.base import Json, utcnow
from auditor.model.state import Health
from auditor.rules import RULES
from auditor.store import sites
from dashboards.context import Context
from dashboards.inputs import choice, paged, paging, site_filter


async def overview(context: Context) -> Json:
    """`counts` follows every filter but the state, since each count is a tab that sets the state."""
    now, asked, state = utcnow(), paging(context), choice(context, "state", get_args(Health))
    ids = await context.read(sites.matching_ids, site_filter(context))
    return {
        **paged("sites", await context.read(sites.list_sites, now, asked, ids, state), asked),
        "counts": await context.read(sites.count_by_state, now, ids),
        "tags": await context.read(sites.all_tags),
    }


async def tokens(context: Context) -> Json:
    asked = paging(context)
    return paged("tokens", await context.read(sites.list_tokens, utcnow(), asked), asked)


async def rules(context: Context) -> Json:
    """Those that are open somewhere come first."""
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
                "text": rule.text,
                "sites": open_on.get(rule.id, 0),
            }
            for rule in ordered
        ]
    }
