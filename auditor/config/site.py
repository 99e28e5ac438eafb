"""One `[[sites]]` table."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, field_validator, model_validator

from auditor.config.steps import Call, OnPage, Step, Steps, has_calls
from auditor.config.values import (
    AnyCase,
    Duration,
    FilePath,
    OneOrMany,
    Secret,
    Section,
    Tags,
    Texts,
    parse_name,
    secret_that,
    suggestion,
)
from auditor.model.base import Json
from auditor.model.page_key import PageKey
from auditor.model.policy import Expectation, Ignores
from auditor.model.tools import Screen
from auditor.rules import RULES
from auditor.web.public_headers import suggests_a_credential
from auditor.web.urls import normalize_url, origin_of, resolve, site_key

HINTS = ("readOnly", "untrustedContent", "consequential", "autosubmit")
MAX_DISCOVER = 500
_MIN_PROBE_SECONDS = 5


def _known_rule(rule: str) -> str:
    if rule not in RULES:
        raise ValueError(f"{rule!r} is not a rule{suggestion(rule, RULES)}")
    return rule


def _known_hint(typed: str) -> str:
    for hint in HINTS:
        if re.sub(r"[-_]|hint$", "", typed.lower()) == hint.lower():
            return hint
    raise ValueError(f"{typed!r} is not a hint; the hints are {', '.join(HINTS)}")


def _schema_path(entry: str) -> str:
    if not re.fullmatch(r"[^:\s]+:.+", entry):
        raise ValueError(f'{entry!r} is not TOOL:PARAMETER, like "search:category" or "search:category#enum"')
    return entry


def _tool_patterns(patterns: list[str]) -> list[str]:
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        raise ValueError('"!" makes an exception from another pattern, as in ["*", "!search"]')
    return patterns


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
        raise ValueError("this is not the name of a header or a cookie")
    return name


def _locale(typed: str) -> str:
    match = re.fullmatch(r"(?i)([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?", typed.strip())
    if not match:
        raise ValueError(f'{typed!r} is not a locale; write one language tag, like "de-DE" or "ja"')
    language, script, region = match.groups("")
    return "-".join(filter(None, (language.lower(), script.title(), region.upper())))


WebUrl = Annotated[str, AfterValidator(normalize_url)]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[Secret, secret_that(str.isprintable, "a header's value is one line of text")]
CookieValue = Annotated[
    Secret,
    secret_that(
        re.compile(r"[ -:<-~]{0,4000}").fullmatch, "a cookie's value is up to 4,000 ASCII characters, without a ;"
    ),
]


class BasicAuth(Section):
    username: Secret
    password: Secret


class Login(Section):
    steps: Steps = Field(min_length=1)
    origins: Annotated[list[WebUrl], OneOrMany] = []


class Pins(Section):
    """What makes a site serve one of its versions."""

    headers: dict[HeaderName, HeaderValue] = {}
    cookies: dict[HeaderName, CookieValue] = {}
    locale: Annotated[str, AfterValidator(_locale)] | None = None

    @property
    def secret_pins(self) -> dict[str, Secret]:
        pins = (*self.headers.items(), *self.cookies.items())
        return {name: value for name, value in pins if value.variables or suggests_a_credential(name)}


class Scenario(Pins):
    name: str = Field(min_length=1, max_length=80)
    page: str = ""
    steps: Steps = []

    @model_validator(mode="after")
    def _differs_from_its_page(self) -> Self:
        if not (self.steps or self.headers or self.cookies or self.locale):
            raise ValueError("a scenario needs steps, or at least one of headers, cookies and locale")
        return self

    @property
    def has_secrets(self) -> bool:
        return bool(self.secret_pins) or any(step.has_secrets for step in self.steps)


class Expect(OnPage):
    required: Texts | None = None
    hints: Annotated[list[Annotated[str, AfterValidator(_known_hint)]], OneOrMany] = []
    inputs: list[Json] = []


class SiteSettings(Pins):
    """The keys that `[defaults]` shares with a site."""

    tags: Tags = []
    pages: Texts = []
    discover: int = Field(default=0, ge=0, le=MAX_DISCOVER, strict=True)
    every: Duration = timedelta(hours=1)
    cron: str | None = None
    timezone: ZoneInfo | None = None
    timeout: Duration = timedelta(seconds=45)
    wait: Duration | None = None
    devices: Annotated[list[Annotated[Screen, AnyCase]], OneOrMany, Field(min_length=1)] = ["desktop", "phone"]
    screenshots: bool | None = None
    probe: Duration | None = None
    accept_after: Duration | None = None
    smoke: bool = False
    force: bool = False
    outage_after: int = Field(default=2, ge=1)
    expiry_warning_days: int = Field(default=14, ge=0, le=3650)
    only_expected: bool = False
    ignore_tools: Annotated[Texts, AfterValidator(_tool_patterns)] = []
    ignore_rules: Annotated[list[Annotated[str, AnyCase, AfterValidator(_known_rule)]], OneOrMany] = []
    ignore_paths: Annotated[list[Annotated[str, AfterValidator(_schema_path)]], OneOrMany] = []
    basic_auth: BasicAuth | None = None
    storage_state: FilePath | None = None
    logged_in: str | None = None
    login: Login | None = None
    scenarios: list[Scenario] = []
    expect: list[Expect] = []
    calls: list[Call] = []

    @field_validator("cron")
    @classmethod
    def _valid_cron(cls, expression: str) -> str:
        try:
            next(CronSim(expression, datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(f'{error or "it matches no time"}; write five fields, like "0 6 * * 1-5"') from None
        return expression

    @field_validator("probe")
    @classmethod
    def _not_too_often(cls, interval: timedelta | None) -> timedelta | None:
        if interval and interval.total_seconds() < _MIN_PROBE_SECONDS:
            raise ValueError(
                f'a site is probed at most every {_MIN_PROBE_SECONDS} seconds; write "{_MIN_PROBE_SECONDS}s" or more'
            )
        return interval

    @model_validator(mode="after")
    def _one_schedule(self) -> Self:
        if self.cron and "every" in self.model_fields_set:
            raise ValueError("set every or cron, not both")
        return self


class Site(SiteSettings):
    url: WebUrl
    name: Annotated[str, AfterValidator(parse_name)] | None = None
    _live_origins: frozenset[str] = frozenset()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [scenario.name for scenario in self.scenarios]
        if len(set(names)) < len(names):
            raise ValueError("two scenarios have the same name")
        audited = set(self.targets)
        for entry in (*self.expect, *self.calls):
            if self.key_of(entry) not in audited:
                raise ValueError(f"{entry.tool} is named for {self.key_of(entry)}, which is not in pages or scenarios")
        if call := next((call for call in self.calls if self.is_journey(self.key_of(call))), None):
            raise ValueError(f"the scenario {call.scenario!r} calls tools, so call {call.tool} in one of its steps")
        if self.only_expected and not self.ignores.used:
            raise ValueError("only_expected would ignore every tool; name those that you use in [[sites.expect]]")
        return self

    @property
    def key(self) -> str:
        """What identifies the site in the database, in jobs and in events."""
        return site_key(self.url)

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @property
    def live_origins(self) -> frozenset[str]:
        """For a preview, the origins of the site that it is a preview of. No call or step may reach them."""
        return self._live_origins

    def as_preview_of(self, live_origins: frozenset[str]) -> "Site":
        preview = self.model_copy()
        preview._live_origins = live_origins
        return preview

    @property
    def has_session(self) -> bool:
        return bool(self.login or self.storage_state)

    @property
    def has_credentials(self) -> bool:
        return bool(self.has_session or self.basic_auth or self.headers or self.secret_pins)

    def allows_screenshot(self, key: PageKey) -> bool:
        """By default not of a visit that uses any secret, because its page may show private data."""
        scenario = self.scenario(key.scenario)
        is_private = self.has_credentials or (scenario and scenario.has_secrets)
        return not is_private if self.screenshots is None else self.screenshots

    @property
    def ignores(self) -> Ignores:
        used: dict[str, list[Json]] = {}
        for entry in self.expect:
            used.setdefault(entry.tool, []).extend(entry.inputs)
        for call in self.calls:
            used.setdefault(call.tool, []).append(call.input)
        for step in (step for scenario in self.scenarios for step in scenario.steps if step.call):
            used.setdefault(step.target, [])
        return Ignores(
            tools=self.ignore_tools,
            rules=self.ignore_rules,
            paths=self.ignore_paths,
            used=used,
            only_used=self.only_expected,
        )

    @property
    def targets(self) -> list[PageKey]:
        """The listed pages and the scenarios. Discovered pages are not included."""
        pages = dict.fromkeys(PageKey(self.page_url(page)) for page in self.pages or [""])
        return [*pages, *(PageKey(self.page_url(each.page), each.name) for each in self.scenarios)]

    def narrowed_to(self, urls: list[str]) -> "Site":
        """A copy with only these pages. Each keeps its contracts and calls."""
        pages = set(map(PageKey, urls))
        kept = {
            name: [
                entry.model_copy(update={"page": key.url}) for entry in entries if (key := self.key_of(entry)) in pages
            ]
            for name, entries in (("expect", self.expect), ("calls", self.calls))
        }
        return self.model_copy(update={"pages": urls, "scenarios": [], "discover": 0, **kept})

    def page_url(self, page: str) -> str:
        url = resolve(self.url, page) if page else self.url
        if url is None:
            raise ValueError(f'{page!r} is not a page; write a path like "/cart"')
        return normalize_url(url)

    def scenario(self, name: str | None) -> Scenario | None:
        return next((each for each in self.scenarios if each.name == name), None)

    def steps_of(self, scenario: str | None) -> list[Step]:
        return next((each.steps for each in self.scenarios if each.name == scenario), [])

    def is_journey(self, key: PageKey) -> bool:
        """Whether it is a scenario whose steps call tools."""
        return has_calls(self.steps_of(key.scenario))

    def writes_on(self, key: PageKey) -> bool:
        """Whether it is a journey that writes. Nothing may load such a page a second time in one sweep."""
        return any(step.allow_writes for step in self.steps_of(key.scenario))

    def screens_of(self, key: PageKey) -> list[Screen]:
        """Sorted. A journey that writes has one screen: the desktop, unless the site is not visited on it."""
        return sorted(set(self.devices))[: 1 if self.writes_on(key) else None]

    def expectations_on(self, key: PageKey) -> list[Expectation]:
        wanted = (entry for entry in self.expect if self.key_of(entry) == key)
        return [Expectation(**entry.model_dump(exclude={"page", "scenario"})) for entry in wanted]

    def calls_on(self, key: PageKey) -> list[Call]:
        return [call for call in self.calls if self.key_of(call) == key]

    def key_of(self, entry: OnPage) -> PageKey:
        """The page that a contract or a call is for. By default it is the site's first."""
        if entry.scenario:
            return next((key for key in self.targets if key.scenario == entry.scenario), PageKey(entry.scenario))
        return self.targets[0] if entry.page is None else PageKey(self.page_url(entry.page))
