"""The same page on the www or apex host."""

from collections.abc import Awaitable, Callable

from auditor.collect.gatherers.agent_files import Get
from auditor.collect.gatherers.fingerprint import document_hash
from auditor.collect.network.http import Answer
from auditor.model.base import utcnow
from auditor.model.cache import SiblingCache
from auditor.model.tokens import SiblingHost
from auditor.model.visit import Failure, Frame, Visit
from auditor.trials.format import FEATURE
from auditor.trials.keys import Keyring
from auditor.trials.verify import verify
from auditor.web.urls import origin_of, sibling_url

Load = Callable[[str, bool], Awaitable[Visit | Failure]]
"""Visits a URL, with or without WebMCP forced on."""


async def sibling_host(
    page_url: str, top: Frame | None, get: Get, load: Load, keys: Keyring, cached: SiblingCache | None
) -> SiblingCache | None:
    """`top` is the page's own document, if it loaded.

    A plain request is enough to see a good token. A host without one is visited, since a script may add it.
    """
    url = sibling_url(page_url)
    if url is None:
        return None
    answer = await get(url)
    hashed = document_hash(f"{answer.status} {answer.url}", answer.headers, answer.text)

    async def visit() -> SiblingHost:
        is_reusable = cached and cached.answer == hashed and _is_still_true(cached.found, keys)
        return cached.found if cached and is_reusable else await _visited(url, load)

    return SiblingCache(answer=hashed, found=_from_plain_answer(url, answer, top, keys) or await visit())


def _is_still_true(found: SiblingHost, keys: Keyring) -> bool:
    """Whether a visit has decided it, and no token that the browser accepted then has expired since."""
    accepted = (token for token in found.tokens if token.browser_status == "Success")
    has_expired = any(verify(token.text, keys, utcnow(), None).status == "expired" for token in accepted)
    is_from_plain_answer = found.api and all(token.browser_status is None for token in found.tokens)
    return found.api is not None and not (has_expired or is_from_plain_answer)


def _from_plain_answer(url: str, answer: Answer, top: Frame | None, keys: Keyring) -> SiblingHost | None:
    """None if only a visit can tell."""
    if origin_of(answer.url) != origin_of(url):
        return SiblingHost(url=url, answer="redirects", detail=origin_of(answer.url))
    # A bot wall may let the browser in where it stops a plain request.
    if not answer.ok and (top is None or answer.status not in (403, 503)):
        return SiblingHost(url=url, answer="none", detail=answer.error or f"it answered HTTP {answer.status}")
    served = {"header": answer.headers.get("origin-trial", ""), "meta": answer.text}
    tokens = top.tokens if top else []
    shared = [token for token in tokens if token.text in served.get(token.source, "") and not token.misplaced]
    verdicts = (verify(token.text, keys, utcnow(), url, injectors=()) for token in shared)
    covered = any((each.status, each.vendor, each.feature) == ("valid", "chrome", FEATURE) for each in verdicts)
    if answer.ok and top and (covered or not top.api):
        # The browser's verdicts on these tokens were for the other host.
        unjudged = [token.model_copy(update={"browser_status": None}) for token in shared]
        return SiblingHost(url=url, answer="serves", tokens=unjudged, api=covered or None)
    return None


async def _visited(url: str, load: Load) -> SiblingHost:
    seen = await load(url, False)
    if isinstance(seen, Failure):
        return SiblingHost(url=url, answer="none", detail=seen.reason)
    if origin_of(seen.top.url) != origin_of(url):
        return SiblingHost(url=url, answer="redirects", detail=origin_of(seen.top.url))
    forced = None if seen.top.api else await load(url, True)
    dormant = [tool.name for tool in forced.tools] if isinstance(forced, Visit) else []
    api = None if seen.cut_short and not seen.top.api else seen.top.api
    return SiblingHost(url=url, answer="serves", tokens=seen.top.tokens, api=api, dormant_tools=dormant)
