"""What an `allow` attribute and a Permissions-Policy header say about `tools`."""

import re


def attribute_allowlist(allow: str | None) -> list[str] | None:
    """The first `tools` directive, which is the one that counts. Empty means the origin in `src`."""
    for directive in (allow or "").split(";"):
        words = directive.split()
        if words[:1] == ["tools"]:
            return words[1:]
    return None


def header_allowlist(header: str | None) -> list[str] | None:
    """The last `tools` member, which is the one that counts. Empty means nobody."""
    members = re.findall(r"(?:^|[,\n])\s*tools=(\([^)]*\)|[^,;\s]+)", header or "")
    return [word.strip('"') for word in members[-1].strip("()").split()] if members else None
