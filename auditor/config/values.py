"""The kinds of value that a config holds."""

import difflib
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    ValidationInfo,
    model_validator,
)
from pydantic_core import CoreSchema, core_schema
from yarl import URL

from auditor.model.base import AuditorError

_MAX_NAME_LENGTH = 100
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION_PART = (
    r"(\d{1,6}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)\s*"
)
_HOST = r"(\[[0-9a-fA-F:.]+\]|[^:\[\]\s/]*)"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise UnknownKeyError(key, cls.model_fields)
        return table


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(f"unknown key{suggestion(key, known) or '; the keys here are ' + ', '.join(known)}")
        self.key = key


def suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


class Secret:
    """Text that is never shown. `${NAME}` in it is read from the environment, by the process that needs it."""

    def __init__(self, template: str) -> None:
        self.template = template

    def __repr__(self) -> str:
        return "Secret(…)"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and other.template == self.template

    def __hash__(self) -> int:
        return hash(self.template)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

    @property
    def variables(self) -> list[str]:
        return _VARIABLE.findall(self.template)

    @property
    def unset(self) -> list[str]:
        return [name for name in self.variables if not os.environ.get(name)]

    def reveal(self) -> str:
        if self.unset:
            raise AuditorError(f"The environment variable {self.unset[0]} is not set.")
        return _VARIABLE.sub(lambda match: os.environ[match[1]].strip("\r\n"), self.template)


def secret_that(is_valid: Callable[[str], object], message: str) -> AfterValidator:
    """Checks a secret whose variables are set, and never quotes it."""

    def check(secret: Secret) -> Secret:
        try:
            if secret.unset or is_valid(secret.reveal()):
                return secret
        except ValueError:
            pass
        raise ValueError(message)

    return AfterValidator(check)


def parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = str(value).strip().lower()
    if not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise ValueError(f'{value!r} is not a length of time; write it with a unit, like "90s", "15m", "6h" or "1d"')
    total = timedelta()
    for number, unit in re.findall(_DURATION_PART, text):
        total += timedelta(**{_UNITS[unit[0]]: float(number)})
    if not timedelta(seconds=1) <= total <= timedelta(days=36500):
        raise ValueError("a length of time must be between one second and a hundred years")
    return total


def parse_name(text: str) -> str:
    """A name for people to read, as one line."""
    name = " ".join(text.split())
    if not 1 <= len(name) <= _MAX_NAME_LENGTH:
        raise ValueError(f"a name has from 1 to {_MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise ValueError("a name may not hold a control character")
    return name


def parse_moment(text: str) -> datetime:
    """An ISO date or time, which is in UTC unless it names a zone."""
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


class Address(NamedTuple):
    host: str
    port: int


def parse_listen(value: object) -> Address:
    if isinstance(value, Address):
        return value
    match = re.fullmatch(rf"(?:{_HOST}:)?(\d{{1,5}})", str(value).strip())
    if not match or int(match[2]) > 65535:
        raise ValueError(f'{value!r} is not HOST:PORT, like "127.0.0.1:8080"')
    return Address((match[1] or "127.0.0.1").strip("[]").lower(), int(match[2]))


class Route(NamedTuple):
    """A rule as in curl's --connect-to. An empty host or a port of 0 matches any; as a target, it changes nothing."""

    host: str
    port: int
    to_host: str
    to_port: int


def parse_route(value: object) -> Route:
    if isinstance(value, Route):
        return value
    match = re.fullmatch(rf"{_HOST}:(\d{{0,5}}):{_HOST}:(\d{{0,5}})", str(value).strip().lower())
    if not match or max(int(match[2] or 0), int(match[4] or 0)) > 65535:
        raise ValueError(f'{value!r} is not HOST:PORT:HOST2:PORT2, like "shop.example:443:127.0.0.1:8443"')
    host, to_host = (match[group].strip("[]").encode("idna").decode() for group in (1, 3))
    return Route(host, int(match[2] or 0), to_host, int(match[4] or 0))


def _relative_to_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    if "\0" in str(path):
        raise ValueError("a path may not hold a NUL character")
    # Path.expanduser raises for a name such as ~sites.txt, which a shell leaves as it is.
    return (folder / os.path.expanduser(path)).absolute()  # noqa: PTH111


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _lowercase(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
FilePath = Annotated[Path, AfterValidator(_relative_to_config)]
OneOrMany = BeforeValidator(_as_list)
AnyCase = BeforeValidator(_lowercase)
Texts = Annotated[list[str], OneOrMany]
Tags = Annotated[list[Annotated[str, AnyCase]], OneOrMany]


def url_with(*schemes: str) -> AfterValidator:
    message = f"this must be a URL that starts with {' or '.join(f'{scheme}://' for scheme in schemes)}"
    return secret_that(lambda text: URL(text).scheme in schemes and (URL(text).host or "unix" in schemes), message)


SecretUrl = Annotated[Secret, url_with("https", "http")]
