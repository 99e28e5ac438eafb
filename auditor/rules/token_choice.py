"""Which of a document's tokens count."""

from collections.abc import Sequence

from auditor.model.report import Token, Vendor
from auditor.trials.format import FEATURE


def webmcp_tokens(tokens: Sequence[Token]) -> list[Token]:
    """Without the tokens of other trials. One that cannot be read may have been meant for ours."""
    return [token for token in tokens if token.feature in (FEATURE, None)]


def longest_valid(tokens: Sequence[Token], vendor: Vendor) -> Token | None:
    """The vendor's valid token that expires last."""
    valid = [token for token in webmcp_tokens(tokens) if token.status == "valid" and token.vendor == vendor]
    return max(valid, key=lambda token: token.expires.timestamp() if token.expires else 0, default=None)


def best_by_vendor(tokens: list[Token]) -> dict[Vendor, Token]:
    """Each vendor's best token. One that nobody signed is listed as Chrome's."""
    seen: dict[Vendor, Token] = {token.vendor or "chrome": token for token in webmcp_tokens(tokens)}
    return {vendor: longest_valid(tokens, vendor) or token for vendor, token in seen.items()}
