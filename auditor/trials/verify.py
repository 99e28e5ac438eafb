"""The verdict on a token, in the order in which Chromium reaches it."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from auditor.model.report import Token, TokenStatus
from auditor.trials.format import Claims, MalformedError, unpack
from auditor.trials.keys import Keyring
from auditor.web.urls import host_of, is_secure, origin_of


def covers(claims: Claims, url: str) -> bool:
    """`isSubdomain` reaches the hosts below the token's own, on the same scheme and port."""
    origin, host, own_host = origin_of(url), host_of(url), host_of(claims.origin)
    if claims.subdomains and host.endswith(f".{own_host}"):
        origin = origin.replace(host, own_host, 1)
    return origin == claims.origin


def verify(text: str, keys: Keyring, at: datetime, url: str | None, injectors: Sequence[str] | None = None) -> Token:
    """Judges a token for the document at `url`, or for any origin if there is none.

    `injectors` are the origins of the scripts that may have added it, which a third-party token must cover.
    Without them, `url` is taken as the script's URL too.
    """
    try:
        envelope = unpack(text)
    except MalformedError as error:
        return Token(status="malformed", detail=str(error))
    vendor, claims = keys.signer(envelope.signature, envelope.signed_part), envelope.claims()
    if claims is None:
        return Token(
            status="malformed" if vendor else "bad-signature", vendor=vendor, detail="its claims are unreadable"
        )
    urls_to_cover = injectors if claims.third_party and injectors is not None else [url or ""]
    status: TokenStatus = "valid"
    if vendor is None:
        status = "bad-signature"
    elif url and not any(covers(claims, each) for each in urls_to_cover):
        status = "wrong-origin"
    elif claims.expires <= at:
        status = "expired"
    elif not is_secure(url or claims.origin):
        status = "insecure"
    return Token(status=status, vendor=vendor, **asdict(claims))
