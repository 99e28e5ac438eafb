"""The base of all data, and the error that a user is meant to read."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]


class Data(BaseModel):
    # Deferred, so that a command builds only the models it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)


class AuditorError(Exception):
    """A fault on our side or the user's. Its text names the cause and the fix, and holds no secret."""


def utcnow() -> datetime:
    return datetime.now(UTC)


def canonical(value: object) -> str:
    """JSON text that does not depend on the order of keys."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(text: str, length: int = 16) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]
