"""The steps of a login or a scenario."""

from collections.abc import Sequence

from playwright.async_api import Error, Page
from playwright.async_api import TimeoutError as StepTimeoutError

from auditor.config import Site
from auditor.config.steps import Step
from auditor.web.urls import origin_of

_STEP_SHARE_OF_TIMEOUT = 1 / 3


class StepError(Exception):
    """The text names the step, and never its value."""


async def perform(page: Page, steps: Sequence[Step], site: Site, also_trusted: Sequence[str] = ()) -> None:
    named = (site.page_url(step.goto) for step in steps if step.goto)
    trusted = {origin_of(url) for url in (site.url, *named, *also_trusted)}
    page.set_default_timeout(site.timeout.total_seconds() * 1000 * _STEP_SHARE_OF_TIMEOUT)
    for number, step in enumerate(steps, 1):
        try:
            await _perform(page, step, site, trusted)
        except (Error, StepError) as error:
            # Playwright's own text may quote what was typed.
            why = "failed" if isinstance(error, Error) else str(error)
            why = "found nothing to act on in time" if isinstance(error, StepTimeoutError) else why
            raise StepError(f"step {number} ({step}) {why}") from None


async def _perform(page: Page, step: Step, site: Site, trusted: set[str]) -> None:
    if step.goto:
        await page.goto(site.page_url(step.goto))
    elif step.click:
        await page.locator(step.click).first.click()
    elif step.wait:
        await page.locator(step.wait).first.wait_for()
    elif step.fill and step.value:
        # A handle dies with its document, so the value cannot land on a page that comes after the check.
        field = await page.locator(step.fill).first.element_handle()
        if origin_of(page.url) not in trusted:
            raise StepError(f"would type into {origin_of(page.url)}, which the config does not name")
        await field.fill(step.value.reveal())
