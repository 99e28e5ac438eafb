"""The public keys of the browser vendors."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

from auditor.model.report import Vendor

CHROME = bytes.fromhex("7cc4b89a93ba6ee2d0fd031dfb3266c73b72fd543a07511466aa02534e33a115")
# Microsoft publishes no key. This one was recovered from two public tokens, and verified on a third.
EDGE = bytes.fromhex(
    "046d6ca150b5cb37859d3d2879f33cb46248a10405e90467c991eb796a7b39f042"
    "6b3c983408b9127c7c32953dd7d7e8e28708b891eae1ab029ec9e18492dbb80e"
)
FIREFOX = bytes.fromhex(
    "0451bed30ef132b8b5e7b5de12d04460bf96162c288ed55408f602789ef545fe60"
    "fc3a6148e92e366ca9b3b20ab4455c041c95001696966a58602667e8dd3f6b4f"
)


@dataclass(frozen=True)
class Keyring:
    keys: Sequence[tuple[Vendor, bytes]]

    @classmethod
    def of(cls, trial_keys: Sequence[str] = (), edge_key: str | None = None) -> "Keyring":
        """The vendors' keys. Extra trial keys count as Chrome's, because we start our Chromium with them."""
        keys: list[tuple[Vendor, bytes]] = [("chrome", base64.b64decode(key)) for key in trial_keys]
        edge = bytes.fromhex(edge_key) if edge_key else EDGE
        return cls([*keys, ("chrome", CHROME), ("edge", edge), ("firefox", FIREFOX)])

    def signer(self, signature: bytes, message: bytes) -> Vendor | None:
        return next((vendor for vendor, key in self.keys if _signed(vendor, key, signature, message)), None)


@lru_cache(1024)  # Many rules ask about each token.
def _signed(vendor: Vendor, key: bytes, signature: bytes, message: bytes) -> bool:
    try:
        if vendor == "chrome":
            ed25519.Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
        else:
            r, s = int.from_bytes(signature[:32]), int.from_bytes(signature[32:])
            _p256(key).verify(utils.encode_dss_signature(r, s), message, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return False
    return True


def _p256(point: bytes) -> ec.EllipticCurvePublicKey:
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)


def checked_trial_key(text: str) -> str:
    try:
        ed25519.Ed25519PublicKey.from_public_bytes(base64.b64decode(text.strip(), validate=True))
    except ValueError:
        raise ValueError("a trial key is an Ed25519 public key: 32 bytes in base64") from None
    return text.strip()


def checked_edge_key(text: str) -> str:
    try:
        _p256(bytes.fromhex(text))
    except ValueError:
        raise ValueError("Edge's key is a P-256 point in hex: 130 digits that start with 04") from None
    return text
