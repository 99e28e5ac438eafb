"""The control page: a page of our own that shows what this browser does, and whether it still works."""

import asyncio
import base64
from datetime import timedelta
from importlib.resources import files
from string import Template

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from auditor.collect.browser.connection import Session
from auditor.collect.browser.executable import BrowserError
from auditor.collect.network.gate import CONTROL_HOST
from auditor.model.base import Json, utcnow
from auditor.model.evidence import BrowserInfo
from auditor.trials.format import issue
from auditor.web.chromium import POLICY_NAMES, policy_state

_ORIGIN = f"https://{CONTROL_HOST}"
_POLL_SECONDS = 0.05
_WITHOUT_TOKEN = "without-token"


async def ask_browser(session: Session, version: str, key: Ed25519PrivateKey) -> BrowserInfo:
    """The page has a token from `key`, a frame without one, and for each policy name a frame that it turns off."""
    accept = await _load(session, issue(key, f"{_ORIGIN}:443", utcnow() + timedelta(days=1)))
    tree = (await session.send("Page.getFrameTree"))["frameTree"]
    frames = {child["frame"]["url"].rpartition("/")[2]: child["frame"]["id"] for child in tree["childFrames"]}
    if not await _has_api(session, tree["frame"]["id"]):
        raise BrowserError(
            f"Chromium {version} does not know the WebMCP trial, so it cannot judge any site. "
            "Upgrade it; if the trial has ended, set `needs_token = false` in [browser], "
            "or audit with `auditor check --force`."
        )
    return BrowserInfo(
        version=version,
        accept=accept,
        needs_token=not await _has_api(session, frames[_WITHOUT_TOKEN]),
        policy_names=[name for name in POLICY_NAMES if await _is_blocked(session, frames[name])],
    )


async def check_network(session: Session) -> None:
    """Returns once the browser's network process has asked the gate for the control page, which the gate refuses."""
    await session.send("Page.navigate", {"url": _ORIGIN})


async def _load(session: Session, token: str) -> str:
    """Returns the Accept header with which the browser asked for the page."""
    requests, loaded, accepts = asyncio.Queue[Json](), asyncio.Event(), list[str]()

    async def serve() -> None:
        while request := await requests.get():
            accepts.append(request["request"]["headers"].get("Accept", "*/*"))
            html = _html(request["request"]["url"].rpartition("/")[2], token)
            answer = {
                "requestId": request["requestId"],
                "responseCode": 200,
                "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
                "body": base64.b64encode(html.encode()).decode(),
            }
            await session.send("Fetch.fulfillRequest", answer)

    session.on("Fetch.requestPaused", lambda request: requests.put_nowait(request))
    session.on("Page.loadEventFired", lambda _: loaded.set())
    await asyncio.gather(session.send("Page.enable"), session.send("Fetch.enable"))
    serving = asyncio.create_task(serve())
    try:
        await session.send("Page.navigate", {"url": f"{_ORIGIN}/"})
        while not loaded.is_set():
            # A browser that has died sends no event, but fails a command.
            await session.send("Page.getFrameTree")
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        serving.cancel()
    return accepts[0]


def _html(path: str, token: str) -> str:
    template = Template((files(__package__) / "control.html").read_text("utf-8"))
    if path:
        return template.substitute(token="" if path == _WITHOUT_TOKEN else token, frames="")
    frames = (f"""<iframe src="{name}" allow="{name} 'none'"></iframe>""" for name in (_WITHOUT_TOKEN, *POLICY_NAMES))
    return template.substitute(token=token, frames="".join(frames))


async def _has_api(session: Session, frame_id: str) -> bool:
    world = await session.send("Page.createIsolatedWorld", {"frameId": frame_id})
    question = {"expression": "'modelContext' in document", "contextId": world["executionContextId"]}
    return (await session.send("Runtime.evaluate", question))["result"].get("value") is True


async def _is_blocked(session: Session, frame_id: str) -> bool:
    states = (await session.send("Page.getPermissionsPolicyState", {"frameId": frame_id}))["states"]
    return policy_state(states).get("allowed") is False
