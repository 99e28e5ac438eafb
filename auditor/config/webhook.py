"""One `[[webhooks]]` table."""

import base64
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator
from yarl import URL

from auditor.config.apprise_url import load_service
from auditor.config.site import HeaderName, HeaderValue, WebUrl
from auditor.config.values import AnyCase, OneOrMany, Secret, Section, Tags, secret_that
from auditor.model.base import digest
from auditor.model.events import EventType, Impact
from auditor.model.report import Severity
from auditor.web.urls import site_key

Format = Literal["json", "slack", "discord", "teams", "apprise", "pagerduty"]
_RESERVED_HEADERS = ("content-length", "transfer-encoding", "webhook-id", "webhook-timestamp", "webhook-signature")


def signing_key(secret: str) -> bytes:
    encoded = secret.removeprefix("whsec_")
    return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)


def _is_http_url(text: str) -> bool:
    try:
        return URL(text).scheme in ("https", "http") and bool(URL(text).host)
    except ValueError:
        # Its message may quote the URL.
        return False


def _not_reserved(name: str) -> str:
    if name.lower() in _RESERVED_HEADERS:
        raise ValueError("the sender sets this header itself")
    return name


SigningSecret = Annotated[
    Secret, secret_that(signing_key, "write whsec_ and a key in base64; `openssl rand -base64 32` makes one")
]
RoutingKey = Annotated[Secret, secret_that(str.strip, "this may not be empty")]


class Webhook(Section):
    # It comes first, because it decides which URLs are valid.
    format: Annotated[Format, AnyCase] = "json"
    url: Secret
    name: str | None = None
    secret: SigningSecret | None = None
    routing_key: RoutingKey | None = None
    headers: dict[Annotated[HeaderName, AfterValidator(_not_reserved)], HeaderValue] = {}
    events: Annotated[list[Annotated[EventType, AnyCase]], OneOrMany] = []
    min_class: Annotated[Impact, AnyCase] = Impact.INFO
    min_severity: Annotated[Severity, AnyCase] = Severity.INFO
    sites: Annotated[list[Annotated[WebUrl, AfterValidator(site_key)]], OneOrMany] = []
    tags: Tags = []

    @field_validator("url")
    @classmethod
    def _suits_format(cls, url: Secret, info: ValidationInfo) -> Secret:
        if url.unset or "format" not in info.data:
            return url
        text = url.reveal()
        if info.data["format"] == "apprise":
            if not load_service(text):
                raise ValueError(
                    "Apprise cannot use this URL; for e-mail, write mailtos://USER:PASSWORD@HOST?from=ADDRESS&to=ADDRESS"
                )
        elif text.lower().startswith("mailto"):
            raise ValueError('e-mail needs format = "apprise"')
        elif not _is_http_url(text):
            raise ValueError("this must be a URL that starts with https:// or http://")
        return url

    @model_validator(mode="after")
    def _keys_suit_format(self) -> Self:
        if self.format == "pagerduty" and not self.routing_key:
            raise ValueError('format = "pagerduty" needs a routing_key, the integration key of a PagerDuty service')
        if self.routing_key and self.format != "pagerduty":
            raise ValueError('routing_key is only for format = "pagerduty"')
        if self.format == "apprise" and (self.secret or self.headers):
            raise ValueError('format = "apprise" takes no secret or headers; its URL holds all of its settings')
        if "authorization" in map(str.lower, self.headers) and not self.url.unset and URL(self.url.reveal()).user:
            raise ValueError("give a user and password in the URL, or an Authorization header, but not both")
        return self

    @property
    def receiver(self) -> str:
        """Its name in the database and on pages. The URL is a secret, so it is only hashed."""
        return self.name or f"{self.format}-{self.url_hash}"

    @property
    def url_hash(self) -> str:
        return digest(self.url.reveal(), 8)

    @property
    def account(self) -> str:
        """A hash of its routing key, or empty. An incident can be ended only under the account that opened it."""
        return digest(self.routing_key.reveal().strip(), 8) if self.routing_key else ""
