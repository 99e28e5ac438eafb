"""The steps that a person would do: goto, click, fill and wait."""

from collections.abc import Collection

from playwright.async_api import Page

from auditor.config import Site
from auditor.config.placeholders import Values, is_placeholder
from auditor.config.steps import Step
from auditor.web.urls import origin_of, resolve


class StepError(Exception):
    """Its text says why a step failed, and never holds the step's value."""


async def act(page: Page, step: Step, site: Site, values: Values, trusted_origins: Collection[str]) -> None:
    if step.goto:
        # An address from a result is relative to the page that gave it.
        url = resolve(page.url if is_placeholder(step.goto) else site.url, values.in_url(step.goto))
        if url is None:
            raise StepError("it is not the address of a web page")
        await page.goto(url)
        return
    element = page.locator(values.in_text(step.target)).first
    if step.click:
        await element.click()
    elif step.value:
        # A handle dies with its document, so the value cannot land on a page that comes after the check.
        field = await element.element_handle()
        if origin_of(page.url) not in trusted_origins:
            raise StepError(f"it would type into {origin_of(page.url)}, which the config does not name")
        await field.fill(values.in_text(step.value))
    else:
        await element.wait_for()
