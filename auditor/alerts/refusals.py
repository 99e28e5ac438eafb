"""The reason that a receiver gives for not taking a message, without any secret that it may echo."""

import json
import re
from collections.abc import Collection, Iterator

from yarl import URL

from auditor.text.sentences import clip, printable

_MAX_CHARACTERS = 200
_MAX_DEPTH = 8
# A shorter part of a URL, such as "api", is not a secret, and may occur in an ordinary sentence.
_MIN_SECRET_LENGTH = 6
_PUBLIC_PARTS = ("webhook", "webhooks", "enqueue", "services", "Bearer")


def stated_reason(body: bytes, url: URL, secrets: Collection[str], *, plain: bool = False) -> str:
    """It is one word, as from Slack, or in JSON. Other text counts only with `plain`, and a web page never does."""
    text = body.decode("utf-8", "replace").strip()
    is_sentence = plain and not text.startswith(("<", "{", "["))
    reason = text if is_sentence or re.fullmatch("[a-z_]+", text) else _from_json(text)
    if reason in str(url):
        return ""
    parts = {*url.parts, *url.raw_parts, *url.query.values(), url.host or "", url.password or ""}
    hidden = {part for part in parts if len(part) >= _MIN_SECRET_LENGTH}
    hidden.update(word for secret in secrets for word in secret.split())
    for part in sorted(hidden.difference(_PUBLIC_PARTS), key=len, reverse=True):
        # A short secret is hidden only as a whole word, or it would be found inside ordinary ones.
        pattern = re.escape(part) if len(part) >= _MIN_SECRET_LENGTH else rf"(?<!\w){re.escape(part)}(?!\w)"
        reason = re.sub(pattern, "…", reason, flags=re.IGNORECASE)
    return clip(printable(reason), _MAX_CHARACTERS)


def _from_json(text: str) -> str:
    try:
        return "; ".join(dict.fromkeys(_messages(json.loads(text))))
    except (ValueError, RecursionError):
        return ""


def _messages(value: object, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Each `message`, and each text in `errors`. Discord nests them under the field that is at fault."""
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, list):
        for child in value:
            yield from _messages(child, path)
    elif isinstance(value, dict):
        for key in sorted(value, key=lambda key: key != "message"):
            yield from _messages(value[key], (*path, key))
    elif isinstance(value, str) and path and path[-1] in ("message", "errors"):
        field = ".".join(key for key in path if key not in ("message", "error", "errors", "_errors"))
        yield f"{field}: {value}" if field else value
