"""What identifies a page within its site."""

from dataclasses import dataclass
from typing import Self

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema


@dataclass(frozen=True)
class PageKey:
    """A URL, and the scenario that runs on it. In JSON and in the database it is the text `URL (SCENARIO)`."""

    url: str
    scenario: str | None = None

    def __str__(self) -> str:
        return f"{self.url} ({self.scenario})" if self.scenario else self.url

    @classmethod
    def parse(cls, text: str) -> Self:
        # A normalized URL has no space.
        url, _, scenario = text.partition(" (")
        return cls(url, scenario.removesuffix(")") or None)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: type, _handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda value: cls.parse(str(value)), serialization=core_schema.to_string_ser_schema(when_used="always")
        )
