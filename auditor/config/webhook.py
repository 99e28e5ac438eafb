"""One `[[webhooks]]` table."""

import base64
from typing import Annotated, Literal

from pydantic import AfterValidator

from auditor.config.site import WebUrl
from auditor.config.values import (
    AnyCase,
    OneOrMany,
    Secret,
    SecretUrl,
    Section,
    Tags,
    secret_that,
)
from auditor.model.base import digest
from auditor.model.events import EventType, Impact
from auditor.model.report import Severity
from auditor.parsing.urls import site_key


def signing_key(secret: str) -> bytes:
    encoded = secret.removeprefix("whsec_")
    return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)


SigningSecret = Annotated[
    Secret, secret_that(signing_key, "write whsec_ and a key in base64; `openssl rand -base64 32` makes one")
]


class Webhook(Section):
    url: SecretUrl
    name: str | None = None
    format: Annotated[Literal["json", "slack", "discord", "teams"], AnyCase] = "json"
    secret: SigningSecret | None = None
    events: Annotated[list[Annotated[EventType, AnyCase]], OneOrMany] = []
    min_class: Annotated[Impact, AnyCase] = Impact.INFO
    min_severity: Annotated[Severity, AnyCase] = Severity.INFO
    sites: Annotated[list[Annotated[WebUrl, AfterValidator(site_key)]], OneOrMany] = []
    tags: Tags = []

    @property
    def receiver(self) -> str:
        """Its name in the database and on pages. The URL is a secret, so it is only hashed."""
        return self.name or f"{self.format}-{digest(self.url.reveal(), 8)}"
