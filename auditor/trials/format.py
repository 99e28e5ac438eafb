"""The bytes of a token: version, signature, length, JSON."""

import base64
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from auditor.web.urls import is_web, origin_of

FEATURE = "WebMCP"
MAX_CHARACTERS = 6144
MAX_PAYLOAD = 4096
_SIGNATURE_END, _PAYLOAD_START = 65, 69
_TOKEN_TEXT = re.compile(r"[A-Za-z0-9+/]{92,}={0,2}")


class MalformedError(ValueError):
    """The text says how."""


class _Payload(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    origin: str
    feature: str = Field(min_length=1)
    expiry: int = Field(gt=0, lt=2**31)
    subdomains: bool = Field(default=False, alias="isSubdomain")
    third_party: bool = Field(default=False, alias="isThirdParty")


@dataclass(frozen=True)
class Claims:
    origin: str
    feature: str
    expires: datetime
    subdomains: bool
    third_party: bool


@dataclass(frozen=True)
class Envelope:
    version: int
    signature: bytes
    payload: bytes

    @property
    def signed_part(self) -> bytes:
        return bytes([self.version]) + len(self.payload).to_bytes(4) + self.payload

    def claims(self) -> Claims | None:
        try:
            found = _Payload.model_validate_json(self.payload)
        except ValidationError:
            return None
        if len(self.payload) > MAX_PAYLOAD or not is_web(found.origin.lower()):
            return None
        expires, third_party = datetime.fromtimestamp(found.expiry, UTC), found.third_party and self.version == 3
        return Claims(origin_of(found.origin.lower()), found.feature, expires, found.subdomains, third_party)


def unpack(text: str) -> Envelope:
    if not text:
        raise MalformedError("it is empty")
    if len(text) > MAX_CHARACTERS:
        raise MalformedError(f"it is longer than {MAX_CHARACTERS:,} characters")
    if len(tokens_within(text)) > 1:
        raise MalformedError("several tokens are written as one")
    if re.search(r"\s", text):
        raise MalformedError("it holds white space")
    try:
        raw = base64.b64decode(text, validate=True)
    except ValueError:
        raise MalformedError("it is cut short" if _TOKEN_TEXT.fullmatch(text) else "it is not base64") from None
    if len(raw) < _PAYLOAD_START:
        raise MalformedError("it is too short to be a token")
    if raw[0] not in (2, 3):
        raise MalformedError(f"its version is {raw[0]}, not 2 or 3")
    missing = int.from_bytes(raw[_SIGNATURE_END:_PAYLOAD_START]) - len(raw[_PAYLOAD_START:])
    if missing:
        raise MalformedError("it is cut short" if missing > 0 else "it has extra bytes at its end")
    return Envelope(raw[0], raw[1:_SIGNATURE_END], raw[_PAYLOAD_START:])


def tokens_within(text: str) -> list[str]:
    return _TOKEN_TEXT.findall(text)


def from_header(value: str) -> list[str]:
    """The tokens of an Origin-Trial header. A space without a comma makes it invalid, and then it is not split."""
    parts = [part.strip().strip("\"'") for part in re.split(r"[,\n]", value) if part.strip()]
    return [value] if any(re.search(r"\s", part) for part in parts) else parts


def from_paste(pasted: str) -> str:
    """The token in what a person copied: quoted, wrapped, or with its meta tag or header name."""
    if attribute := re.search(r"""content\s*=\s*(?:["'“‘]([^"'”’]*)|([^\s>]+))""", pasted, re.IGNORECASE):  # noqa: RUF001
        pasted = attribute[1] or attribute[2] or ""
    pasted = re.sub(r"(?i)^\W*origin-trial\s*:", "", pasted)
    return re.sub(r"[\s\ufeff\u200b]+", "", pasted).strip("\"'`“”‘’,;")  # noqa: RUF001


def issue(key: Ed25519PrivateKey, origin: str, expires: datetime, *, subdomains: bool = False) -> str:
    """A WebMCP token under a key of our own, for the control page and the demo."""
    claims = {"origin": origin, "feature": FEATURE, "expiry": int(expires.timestamp()), "isSubdomain": subdomains}
    unsigned = Envelope(3, b"", json.dumps(claims).encode()).signed_part
    return base64.b64encode(unsigned[:1] + key.sign(unsigned) + unsigned[1:]).decode()


def public_text(key: Ed25519PrivateKey) -> str:
    return base64.b64encode(key.public_key().public_bytes_raw()).decode()
