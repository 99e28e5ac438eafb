"""Lighthouse's agentic-browsing category: seven audits, and the share of the applicable ones that pass."""

from auditor.model.report import Agentic
from auditor.rules.agentic import audits
from auditor.rules.agentic.ard import ard_schema
from auditor.rules.agentic.llms_txt import llms_txt
from auditor.rules.page import Page


def pass_ratio(page: Page) -> Agentic:
    results = {
        "agent-accessibility-tree": audits.accessibility_tree(page.visit),
        "webmcp-form-coverage": audits.form_coverage(page.visit),
        "webmcp-registered-tools": audits.registered_tools(page.visit),
        "webmcp-schema-validity": audits.schema_validity(page.visit),
        "cumulative-layout-shift": audits.layout_shift(page.visit),
        "llms-txt": llms_txt(page.evidence.llms_txt),
        "ard-schema": ard_schema(page.evidence.catalog),
    }
    return Agentic.of(
        {audit: result.outcome for audit, result in results.items()},
        {audit: result.details for audit, result in results.items() if result.details},
    )
