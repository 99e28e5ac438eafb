"""Fixes that only the site's other pages can suggest."""

from collections.abc import Sequence

from auditor.model.report import Report
from auditor.rules.token_choice import longest_valid
from auditor.rules.token_faults import META_TAG
from auditor.web.urls import origin_of


def with_site_fixes(report: Report, site_reports: Sequence[Report]) -> Report:
    """A page that lacks only the token that other pages of its origin have needs that token, not a new one."""
    if not any(finding.rule == "token-missing" for finding in report.findings):
        return report
    for other in site_reports:
        token = longest_valid(other.tokens, "chrome")
        if token and origin_of(other.final_url or "") == origin_of(report.final_url or ""):
            how = {
                "header": f"Send the same Origin-Trial header with this page, or add that token in a tag: `{META_TAG}`",
                "script": "Load the script that adds its meta tag on this page too",
            }.get(token.source or "", f"Add the same meta tag to the head of this page: `{META_TAG}`")
            fix = f"{other.final_url} has a working token. {how}."
            findings = [
                each.model_copy(update={"fix": fix}) if each.rule == "token-missing" else each
                for each in report.findings
            ]
            return report.model_copy(update={"findings": findings})
    return report
