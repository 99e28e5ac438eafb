"""Header values that are clearly not secret, and that a tool's definition may hold for its own reasons."""

import re

_CREDENTIAL_NAME = re.compile(r"(?i)auth|cookie|key|token|secret|pass|sess|signature|jwt|login|logged|sid$")
_PUBLIC_ITEMS = (
    r"(?:application|audio|font|image|model|multipart|text|video|\*)/[a-z0-9*][a-z0-9.+-]*",  # a media type
    r"[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Za-z]{2}|\d{3}))?|zh-han[st](?:-[a-z]{2})?|\*",  # a language tag
    r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)(?:/[A-Z][A-Za-z_-]+){1,2}",  # a time zone
    r"\d{4}-\d\d-\d\d",  # an API's version
    r"gzip|deflate|zstd|identity|no-cache|no-store|max-age=\d+|keep-alive|iso-8859-\d+|utf-8",
)
_PARAMETER = r"\s*;\s*(?i:q|v|version|charset)=[\w.-]{1,12}"
_PUBLIC_ITEM = re.compile(f"(?:{'|'.join(_PUBLIC_ITEMS)})(?:{_PARAMETER})*")


def suggests_a_credential(name: str) -> bool:
    """For the name of a header or a cookie."""
    return bool(_CREDENTIAL_NAME.search(name))


def is_public_header(name: str, value: str) -> bool:
    """True for a list of media types, language tags and the like, unless the header's name suggests a credential."""
    items = [item.strip() for item in value.split(",")]
    return not suggests_a_credential(name) and all(map(_is_public_item, items))


def _is_public_item(item: str) -> bool:
    is_media_type_in_capitals = "/" in item and _PUBLIC_ITEM.fullmatch(item.lower())
    return bool(_PUBLIC_ITEM.fullmatch(item) or is_media_type_in_capitals)
