"""A Discord embed: at most 256 characters of title, and 4,096 of description."""

import re

from yarl import URL

from auditor.alerts.http import post
from auditor.alerts.message import LINK_TEXT, Message
from auditor.alerts.receivers.base import Batch, Chat
from auditor.config import Config, Webhook
from auditor.model.base import Json
from auditor.text.sentences import clip

_RED, _ORANGE, _GREEN, _BLUE = 0xD1242F, 0xBF8700, 0x1A7F37, 0x0969DA
_COLOURS = {"breaking": _RED, "error": _RED, "review": _ORANGE, "warning": _ORANGE, "resolved": _GREEN, "info": _BLUE}
# Its 404 means that the webhook was deleted, and it restricts senders that keep trying.
_GONE = (404, 410)
_DISCORD_HOST = re.compile(r"(\w+\.)?discord(app)?\.com")
_TITLE_UNITS = 250
_DESCRIPTION_UNITS = 3500


class Discord(Chat):
    def payload(self, message: Message) -> Json:
        description = _clipped("\n".join(map(_escaped, message.lines)), _DESCRIPTION_UNITS)
        embed = {"title": _clipped(_escaped(message.title), _TITLE_UNITS), "color": _COLOURS[message.label]}
        # Discord refuses the whole message if the host of the embed's URL has no dot, as localhost has none.
        if "." in (URL(message.link).host or ""):
            embed |= {"url": message.link, "description": f"{description}\n\n[{LINK_TEXT}]({message.link})"}
        else:
            embed |= {"description": f"{description}\n\n{LINK_TEXT}: {message.link}"}
        return {"embeds": [embed], "allowed_mentions": {"parse": []}}

    async def send(self, hook: Webhook, batch: Batch, config: Config) -> None:
        payload, url = self.payload(batch.message(config)), endpoint(URL(hook.url.reveal()))
        await post(hook, batch.first.event.id, payload, config, url=url, gone=_GONE)


def endpoint(url: URL) -> URL:
    """Without `wait`, Discord answers before it has checked the message.

    The URL that Discord gives out has no version, and so reaches version 6, which does not say why it refuses.
    """
    if _DISCORD_HOST.fullmatch(url.host or "") and url.path.startswith("/api/webhooks/"):
        url = url.with_path(url.path.replace("/api/", "/api/v10/", 1), keep_query=True)
    return url.update_query(wait="true")


def _escaped(text: str) -> str:
    """Keeps a site's text from making Markdown, a mention or a link."""
    return re.sub(r"[\\*_~`|<>\[\]@]|^[-#]|:(?=//)", r"\\\g<0>", text)


def _clipped(text: str, units: int) -> str:
    """Counts UTF-16 units, because Discord may count a character outside the basic plane as two."""
    fitting = text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")
    return clip(text, len(fitting))
