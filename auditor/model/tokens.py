"""The origin-trial tokens that were seen on a page, and on its www or apex host."""

from typing import Literal

from auditor.model.base import Data

TokenSource = Literal["header", "meta", "script", "redirect"]


class Sighting(Data):
    """A token's text, and where it was found."""

    text: str
    source: TokenSource
    browser_status: str | None = None
    misplaced: Literal["outside-head", "name-attribute", "redirect"] | None = None


class SiblingHost(Data):
    """The same page on the www or apex host. It gets a visit only if a plain request does not show a good token."""

    url: str
    answer: Literal["none", "redirects", "serves"]
    detail: str = ""
    tokens: list[Sighting] = []
    api: bool | None = None
    dormant_tools: list[str] = []
