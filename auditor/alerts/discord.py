"""A Discord embed: at most 256 characters of title, and 4,096 of description."""

import re

from auditor.alerts.message import LINK_TEXT, Message
from auditor.model.base import Json
from auditor.text import clip

_COLOURS = {"breaking": 0xD1242F, "error": 0xD1242F, "review": 0xBF8700, "warning": 0xBF8700, "resolved": 0x1A7F37}
_DESCRIPTION_UNITS = 3500


def payload(message: Message) -> Json:
    description = "\n".join(map(_escaped, message.lines))
    # Discord may count a character outside the basic plane as two.
    fitting = description.encode("utf-16-le")[: 2 * _DESCRIPTION_UNITS].decode("utf-16-le", "ignore")
    embed = {
        "title": clip(_escaped(message.title), 250),
        "url": message.link,
        "description": f"{clip(description, len(fitting))}\n\n[{LINK_TEXT}]({message.link})",
        "color": _COLOURS.get(message.label, 0x0969DA),
    }
    return {"embeds": [embed], "allowed_mentions": {"parse": []}}


def _escaped(text: str) -> str:
    """No Markdown, mention or link of a site's own."""
    return re.sub(r"[\\*_~`|<>\[\]@]|^[-#]|:(?=//)", r"\\\g<0>", text)
