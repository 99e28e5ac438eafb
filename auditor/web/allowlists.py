"""What an `allow` attribute and a Permissions-Policy header say about tools, under any of the feature's names."""

from collections.abc import Collection
from typing import Any

import http_sf

from auditor.web.chromium import POLICY_NAMES


def attribute_allowlist(allow: str | None, names: Collection[str] = POLICY_NAMES) -> list[str] | None:
    """The first directive with one of these names, which is the one that counts. Empty means the origin in `src`."""
    directives = (directive.split() for directive in (allow or "").split(";"))
    return next((words[1:] for words in directives if words and words[0] in names), None)


def delegates(allow: str | None) -> bool:
    """Whether the attribute is meant to say something about tools, whether or not this browser obeys it."""
    return attribute_allowlist(allow) is not None


def other_directives(allow: str | None) -> list[str]:
    return [
        directive.strip() for directive in (allow or "").split(";") if directive.strip() and not delegates(directive)
    ]


def header_allowlist(header: str | None, names: Collection[str] = POLICY_NAMES) -> list[str] | None:
    """Empty means nobody. Like the browser, we ignore a header that does not parse."""
    try:
        # CDP puts a header that was sent twice on two lines.
        members: Any = http_sf.parse((header or "").replace("\n", ",").encode(), tltype="dictionary")
    except ValueError:
        return None
    for name, (value, _) in members.items():
        if name in names:
            return [str(item) for item, _ in value] if isinstance(value, list) else [str(value)]
    return None
