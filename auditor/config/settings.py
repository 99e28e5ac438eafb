"""The top level of the config, and its sections other than sites."""

import os
import ssl
from collections import Counter
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork, field_validator, model_validator
from yarl import URL

from auditor.config.site import Site, SiteSettings, WebUrl
from auditor.config.values import (
    Address,
    Duration,
    FilePath,
    OneOrMany,
    Route,
    Secret,
    SecretUrl,
    Section,
    parse_listen,
    parse_route,
    secret_that,
    suggestion,
    url_with,
)
from auditor.config.webhook import Webhook
from auditor.model.page_key import PageKey
from auditor.model.policy import Policy
from auditor.trials.keys import checked_edge_key, checked_trial_key
from auditor.web.urls import is_local

Password = Annotated[Secret, secret_that(bool, "this may not be empty")]


class Dashboard(Section):
    listen: Annotated[Address, BeforeValidator(parse_listen)] = Address("127.0.0.1", 8080)
    url: WebUrl | None = None
    password: Password | None = None
    token: Password | None = None
    public: bool = False
    behind_auth_proxy: bool = False

    @model_validator(mode="after")
    def _needs_access_control(self) -> Self:
        if not (is_local(self.listen.host) or self.credentials or self.public or self.behind_auth_proxy):
            raise ValueError(
                f"listening on {self.listen.host} needs a password or a token; "
                "or say public = true, or behind_auth_proxy = true"
            )
        return self

    @property
    def credentials(self) -> list[Secret]:
        return [secret for secret in (self.password, self.token) if secret]

    @property
    def read_only(self) -> bool:
        """A public dashboard without a password or token shows everything, and allows no action."""
        return self.public and not self.credentials

    @property
    def base_url(self) -> str:
        """Where alerts link to, with a closing slash."""
        host = "127.0.0.1" if self.listen.host in ("0.0.0.0", "::") else self.listen.host
        return (self.url or str(URL.build(scheme="http", host=host, port=self.listen.port))).rstrip("/") + "/"


class Network(Section):
    connect_to: Annotated[list[Annotated[Route, BeforeValidator(parse_route)]], OneOrMany] = []
    ca_file: FilePath | None = None
    trial_keys: Annotated[list[Annotated[str, AfterValidator(checked_trial_key)]], OneOrMany] = []
    edge_key: Annotated[str, AfterValidator(checked_edge_key)] | None = None
    allow: Annotated[list[IPvAnyNetwork], OneOrMany] = []
    proxy: Annotated[Secret, url_with("http", "socks5")] | None = None
    per_host: int = Field(default=2, ge=1)

    @field_validator("ca_file")
    @classmethod
    def _readable(cls, path: Path | None) -> Path | None:
        try:
            if path:
                ssl.create_default_context(cafile=path)
        except OSError as error:
            reason = "holds no PEM certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
            raise ValueError(f"{path} {reason}") from None
        return path


class Browser(Section):
    path: str | None = None
    next: str | None = None
    """A newer browser, such as Chrome Beta, in which each site is also visited."""
    needs_token: bool = True
    """False once WebMCP has shipped, so that an older browser also runs it without a token."""
    # A visit spends most of its time waiting, so several can share a core.
    concurrency: int = Field(default_factory=lambda: min(12 * (os.cpu_count() or 1), 32), ge=1, le=200)


class Queue(Section):
    url: Annotated[Secret, url_with("redis", "rediss", "unix")]
    in_flight: int = Field(default=100, ge=1, le=5000)
    wait: Duration = timedelta(minutes=2)


class Config(Section):
    database: FilePath = Field(default=Path("auditor.db"), validate_default=True)
    retention: Duration = timedelta(days=30)
    heartbeat_url: SecretUrl | None = None
    sites_file: FilePath | None = None
    dashboard: Dashboard = Field(default_factory=Dashboard)
    network: Network = Field(default_factory=Network)
    browser: Browser = Field(default_factory=Browser)
    queue: Queue | None = None
    defaults: SiteSettings = Field(default_factory=SiteSettings)
    sites: list[Site] = []
    webhooks: list[Webhook] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, times in Counter(site.key for site in self.sites).items():
            if times > 1:
                raise ValueError(f"sites: {name} is listed {times} times; list its pages under one entry")
        if len({hook.name or (hook.format, hook.url) for hook in self.webhooks}) < len(self.webhooks):
            raise ValueError("webhooks: two have the same URL or name; give each a different name")
        for name in (name for hook in self.webhooks for name in hook.sites):
            if name not in self.sites_by_key:
                raise ValueError(f"webhooks: {name} is not one of the sites{suggestion(name, self.sites_by_key)}")
        return self

    @cached_property
    def sites_by_key(self) -> dict[str, Site]:
        return {site.key: site for site in self.sites}

    def policy(self, site: Site, key: PageKey, *, discovered: bool = False) -> Policy:
        return Policy(
            trial_keys=self.network.trial_keys,
            edge_key=self.network.edge_key,
            expiry_warning_days=site.expiry_warning_days,
            expect=site.expectations_on(key),
            ignores=site.ignores,
            discovered=discovered,
        )
