"""The tokens of a document, and where each was found. Pure."""

import re

from auditor.collect.tab.traffic import Document
from auditor.model.base import Json
from auditor.model.tokens import Sighting, TokenSource
from auditor.trials.format import from_header

_MAX_TOKENS, _MAX_CHARACTERS = 50, 8000


def sightings(trials: list[Json], metas: list[Json], document: Document, html: str | None) -> list[Sighting]:
    """Joins the tokens that the browser lists with those that it never read."""
    verdicts = {token["rawTokenText"]: token["status"] for trial in trials for token in trial["tokensWithStatus"]}
    # In a served meta tag, as opposed to a script's text. Without the HTML, a tag is taken for served.
    served = None if html is None else " ".join(re.findall(r"<meta\b[^<>]{0,9000}", html, re.IGNORECASE))

    def in_document(text: str) -> TokenSource:
        # A template may have escaped "+", "/" and "=".
        longest_run = max(re.findall(r"\w+", text), key=len, default="")
        return "meta" if served is None or longest_run in served else "script"

    found = {
        text: Sighting(text=text, source="header", browser_status=verdicts.get(text))
        for text in from_header(document.headers.get("origin-trial", ""))
    }
    for text, status in verdicts.items():
        found.setdefault(text, Sighting(text=text[:_MAX_CHARACTERS], source=in_document(text), browser_status=status))
    for meta in metas:
        found.setdefault(meta["text"], Sighting(source=in_document(meta["text"]), **meta))
    for text in (text for header in document.redirect_tokens for text in from_header(header)):
        found.setdefault(text, Sighting(text=text, source="redirect", misplaced="redirect"))
    return sorted(found.values(), key=lambda token: token.browser_status != "Success")[:_MAX_TOKENS]
