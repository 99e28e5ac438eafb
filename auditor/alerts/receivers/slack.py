"""Slack's Block Kit: at most 50 blocks, 150 characters in the header, and 3,000 in a section."""

from html import escape

from auditor.alerts.message import LINK_TEXT, Message
from auditor.alerts.receivers.base import Chat
from auditor.model.base import Json


class Slack(Chat):
    def payload(self, message: Message) -> Json:
        link = f"<{escape(message.link, quote=False)}|{LINK_TEXT}>"
        return {
            "text": escape(message.title, quote=False),
            "mrkdwn": False,
            "unfurl_links": False,
            "blocks": [
                {"type": "header", "text": _plain(message.title)},
                *({"type": "section", "text": _plain(line)} for line in message.lines),
                {"type": "context", "elements": [{"type": "mrkdwn", "text": link}]},
            ],
        }


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}
