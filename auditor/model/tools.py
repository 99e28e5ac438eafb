"""A tool as the browser registered it."""

from typing import Literal

from auditor.model.base import Data, Json, canonical, digest

Screen = Literal["desktop", "phone"]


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
    schema_unknown: bool = False
    """It has an input schema that we could not read, so `input_schema` is None and says nothing."""
    devices: list[Screen] = []
    """The screens on which it registers, sorted. Empty if it was stored when only a phone's screen was visited."""
    desktop_definition: Definition | None = None
    """For a tool on both screens, if the desktop's differs. The other fields are then the phone's."""
    script: str | None = None
    """The URL of the script that registered it. For an inline script, that is its document's URL."""
    registered_after: float | None = None
    """Seconds from the start of the navigation."""
    met_at_step: int | None = None
    """In a journey, the step before which it was first there. One past the last step is the journey's end."""
    seen_by: dict[str, Visibility] = {}
