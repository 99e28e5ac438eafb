"""Many sites as one ranked table in a terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from auditor.check.reports.wording import FORCED_NOTICE
from auditor.check.survey import SurveyedSite
from auditor.cli.output import marked, plain, show, show_table
from auditor.text.sentences import count
from auditor.text.site_names import display_name

_HEADINGS = ("State", "Site", "Has", "Ratio", "Worst finding")


def show_survey(sites: Sequence[SurveyedSite]) -> None:
    show_table([[plain(heading, "dim") for heading in _HEADINGS], *map(_row, sites)])
    states = Counter(each.state for each in sites)
    totals = [marked(state, f"{number:,} {state}") for state, number in states.items()]
    show("", Text("  ").join([plain(count(len(sites), "site"), "bold"), *totals]))
    if any(report.forced for each in sites for report in each.reports):
        show(marked("warning", FORCED_NOTICE))
    show(plain("For causes and fixes, check one site alone, or add --csv or --markdown.", "dim"))


def _row(each: SurveyedSite) -> list[Text]:
    name = plain(display_name(each.site.key, each.site.name), "bold")
    rule = each.worst_fault.rule if each.worst_fault else ""
    return [marked(each.state), name, plain(_inventory(each)), plain(each.ratio or ""), plain(rule)]


def _inventory(each: SurveyedSite) -> str:
    tools, dormant = len(each.tools), len(each.dormant_tools)
    return {
        "tools": count(tools, "tool") + (f", {dormant} dormant" if dormant else ""),
        "dormant": count(dormant, "dormant tool"),
        "forms": count(each.plain_forms, "plain form"),
        "brochure": "no tool or form",
        "unknown": "no verdict",
    }[each.kind]
