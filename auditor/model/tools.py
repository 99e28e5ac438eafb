"""A tool as the browser registered it."""

from collections.abc import Sequence
from typing import Literal

from auditor.model.base import Data, Json, canonical, digest

Device = Literal["desktop", "phone"]


class Definition(Data):
    """What an agent reads about a tool."""

    name: str
    kind: Literal["imperative", "declarative"] = "imperative"
    title: str | None = None
    description: str = ""
    input_schema: Json | None = None
    output_schema: Json | None = None
    annotations: Json = {}

    def has_hint(self, hint: str) -> bool:
        return bool(self.annotations.get(hint))

    @property
    def traits(self) -> list[str]:
        traits = {
            "read-only": self.has_hint("readOnly"),
            "consequential": self.has_hint("consequential"),
            "untrusted content": self.has_hint("untrustedContent"),
            "debugging": self.has_hint("debugging"),
            "form": self.kind == "declarative",
            "submits itself": self.has_hint("autosubmit"),
        }
        return [name for name, holds in traits.items() if holds]

    @property
    def definition(self) -> "Definition":
        return Definition(**{field: getattr(self, field) for field in Definition.model_fields})

    @property
    def version(self) -> str:
        """A hash of the content, under which the definition is stored."""
        return digest(canonical({field: getattr(self, field) for field in Definition.model_fields}))


class Visibility(Data):
    visible: Literal["yes", "no", "unknown"]
    basis: Literal["measured", "modelled"]
    why: str = ""


class Tool(Definition):
    frame: str
    in_top_frame: bool = True
    truncated: bool = False
    """The definition was past our limits, so only the name is known."""
    devices: list[Device] = []
    """The screens on which it registers, sorted. Empty if it was stored when only a phone's screen was visited."""
    script: str | None = None
    """The URL of the script that registered it. For an inline script, that is its document's URL."""
    registered_after: float | None = None
    """Seconds from the start of the navigation."""
    seen_by: dict[str, Visibility] = {}

    @property
    def traits(self) -> list[str]:
        return super().traits + ([] if self.in_top_frame else ["in a frame"])


def join_screens(first: Sequence[Tool], second: Sequence[Tool]) -> list[Tool]:
    """One entry for a tool that is on both screens, with the first screen's definition."""
    joined, unmatched = [], list(second)
    for tool in first:
        alike = [other for other in unmatched if (other.name, other.in_top_frame) == (tool.name, tool.in_top_frame)]
        match = min(alike, key=lambda other: other.frame != tool.frame, default=None)
        if match:
            unmatched.remove(match)
            times = [each.registered_after for each in (tool, match) if each.registered_after is not None]
            update = {"devices": sorted({*tool.devices, *match.devices}), "registered_after": max(times, default=None)}
            tool = tool.model_copy(update=update)
        joined.append(tool)
    return joined + unmatched
