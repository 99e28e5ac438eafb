"""An Adaptive Card for Teams Workflows, well within 28 KB."""

from auditor.alerts.message import LINK_TEXT, Message
from auditor.alerts.receivers.base import Chat
from auditor.model.base import Json


class Teams(Chat):
    def payload(self, message: Message) -> Json:
        card = {
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
            "type": "AdaptiveCard",
            "version": "1.4",
            "body": [_plain(message.title, weight="Bolder", size="Medium"), *map(_plain, message.lines)],
            "actions": [{"type": "Action.OpenUrl", "title": LINK_TEXT, "url": message.link}],
        }
        return {
            "type": "message",
            "attachments": [
                {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
            ],
        }


def _plain(text: str, **style: str) -> Json:
    """A TextRun, because a TextBlock would render Markdown."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}
