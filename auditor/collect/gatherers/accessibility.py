"""The axe rules behind Lighthouse's agent-accessibility-tree audit."""

import asyncio

from playwright.async_api import Error

from auditor.collect import scripts
from auditor.collect.tab.tab import Tab
from auditor.model.page_facts import Violation

AXE_RULES = (
    "aria-allowed-attr", "aria-allowed-role", "aria-command-name", "aria-conditional-attr", "aria-dialog-name",
    "aria-hidden-body", "aria-hidden-focus", "aria-input-field-name", "aria-prohibited-attr", "aria-required-attr",
    "aria-required-children", "aria-required-parent", "aria-roles", "aria-text", "aria-toggle-field-name",
    "aria-tooltip-name", "aria-treeitem-name", "aria-valid-attr", "aria-valid-attr-value", "autocomplete-valid",
    "button-name", "definition-list", "document-title", "duplicate-id-aria", "input-button-name", "input-image-alt",
    "label", "link-name", "presentation-role-conflict", "select-name", "svg-img-alt", "tabindex",
    "table-duplicate-name",
)  # fmt: skip


async def violations(tab: Tab, seconds: float) -> list[Violation] | None:
    """None if axe failed on this page or took too long, which must not cost us the page's tools."""
    if not await tab.run("gatherers/needs_axe"):
        return []
    try:
        async with asyncio.timeout(seconds):
            await tab.evaluate(f"{scripts.axe()};0")
            return [Violation(**violation) for violation in await tab.run("gatherers/run_axe", AXE_RULES)]
    except (Error, TimeoutError):
        return None
