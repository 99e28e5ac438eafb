"""What is wrong with a token, and which of several is the reason that none works."""

from collections.abc import Sequence

from auditor.model.report import Token
from auditor.rules.token_choice import webmcp_tokens
from auditor.web.urls import host_of

CONSOLES = {
    "chrome": "https://developer.chrome.com/origintrials",
    "edge": "https://developer.microsoft.com/microsoft-edge/origin-trials",
}
META_TAG = '<meta http-equiv="origin-trial" content="TOKEN">'
# The less is wrong with a token, the more likely it is the one that the site meant to use.
_LIKELIEST_FIRST = ("misplaced", "malformed", "expired", "wrong-origin", "bad-signature")


def likeliest_cause(tokens: Sequence[Token]) -> Token | None:
    faulty = [
        token
        for token in webmcp_tokens(tokens)
        if token.status in _LIKELIEST_FIRST and token.vendor in ("chrome", None)
    ]
    return min(
        faulty,
        key=lambda token: (
            token.third_party,
            _LIKELIEST_FIRST.index(token.status),
            -token.expires.timestamp() if token.expires else 0,
        ),
        default=None,
    )


def party_of(token: Token, origin: str) -> str | None:
    """Who must renew the token, if that is not the site."""
    return host_of(token.origin or "") if token.third_party and token.origin != origin else None


def name_of(token: Token, origin: str) -> str:
    vendor = {"chrome": "Chrome", "edge": "Edge"}.get(token.vendor or "", "WebMCP")
    party = party_of(token, origin)
    return f"The {vendor} token " + (f"that {party} provides to {origin}" if party else f"on {origin}")


def fault(token: Token, origin: str) -> str:
    """The rest of a sentence that starts with the token's name."""
    match token.status:
        case "expired":
            return f"expired on {token.expires:%Y-%m-%d}"
        case "wrong-origin" if token.third_party:
            return f"is a third-party token, which works only when a script from {token.origin} injects it"
        case "wrong-origin":
            return f"was issued for {token.origin}" + (" and its subdomains" if token.subdomains else "")
        case "misplaced":
            return f"is not read, because {token.detail}"
        case "insecure":
            return "is for plain HTTP, where no trial runs"
        case "malformed":
            return f"is malformed: {token.detail}"
        case _:
            return f"is refused: {token.detail or 'no browser vendor signed it'}"


def token_fix(token: Token, origin: str) -> str:
    console = CONSOLES.get(token.vendor or "", CONSOLES["chrome"])
    if party := party_of(token, origin):
        return f"Ask {party} for a working token, or register {origin} for one of your own at {console}."
    match token.status:
        case "expired" | "valid":
            return f"Renew the token for {token.origin} at {console}, and deploy the new one."
        case "wrong-origin":
            return f"Register {origin} at {console}, without third-party matching, and deploy that token."
        case "insecure":
            return f"Serve the site over HTTPS, and register that origin at {console}."
        case "misplaced":
            return f"Write `{META_TAG}` at the top of the head, or send an Origin-Trial header with the page itself."
        case "malformed":
            return (
                f"Copy the whole token from {console}, with no white space. "
                "Put one in each meta tag, or separate them by commas in a header."
            )
        case _:
            return f"Copy the token for {origin} again from {console}; a token cannot be edited."
