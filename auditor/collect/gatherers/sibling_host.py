"""The www or apex twin of a page."""

from collections.abc import Awaitable, Callable

from auditor.collect.gatherers.agent_files import Get
from auditor.model.base import utcnow
from auditor.model.evidence import Failure, Frame, Twin, Visit
from auditor.parsing.urls import origin_of, twin_of
from auditor.trials.format import FEATURE
from auditor.trials.keys import Keyring
from auditor.trials.verify import verify

Load = Callable[[str, bool], Awaitable[Visit | Failure]]


async def check_twin(top: Frame, get: Get, load: Load, keys: Keyring) -> Twin | None:
    """A plain request may clear the twin. Before it is blamed it is loaded, since a script may add its token."""
    url = twin_of(top.url)
    if url is None:
        return None
    answer = await get(url)
    if origin_of(answer.url) != origin_of(url):
        return Twin(url=url, answer="redirects", detail=origin_of(answer.url))
    # A bot wall may let the browser in where it stops a plain request.
    if not answer.ok and answer.status not in (403, 503):
        return Twin(url=url, answer="none", detail=answer.error or f"it answered HTTP {answer.status}")
    served = {"header": answer.headers.get("origin-trial", ""), "meta": answer.text}
    shared = [token for token in top.tokens if token.text in served.get(token.source, "") and not token.misplaced]
    verdicts = (verify(token.text, keys, utcnow(), url, injectors=()) for token in shared)
    covered = any((each.status, each.vendor, each.feature) == ("valid", "chrome", FEATURE) for each in verdicts)
    if answer.ok and (covered or not top.api):
        # What the browser said of these tokens, it said for the other host.
        unjudged = [token.model_copy(update={"browser_status": None}) for token in shared]
        return Twin(url=url, answer="serves", tokens=unjudged, api=covered or None)
    return await _loaded(url, load)


async def _loaded(url: str, load: Load) -> Twin:
    seen = await load(url, False)
    if isinstance(seen, Failure):
        return Twin(url=url, answer="none", detail=seen.reason)
    if origin_of(seen.top.url) != origin_of(url):
        return Twin(url=url, answer="redirects", detail=origin_of(seen.top.url))
    forced = None if seen.top.api else await load(url, True)
    dormant = [tool.name for tool in forced.tools] if isinstance(forced, Visit) else []
    api = None if seen.cut_short and not seen.top.api else seen.top.api
    return Twin(url=url, answer="serves", tokens=seen.top.tokens, api=api, dormant_tools=dormant)
