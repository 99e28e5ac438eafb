"""One change of a schema, by its effect on the values that fit. Whether that hurts a caller is decided later."""

from enum import Flag, auto
from typing import NamedTuple

from auditor.text.sentences import clip


class Effect(Flag):
    NARROWER = auto()
    WIDER = auto()
    MAYBE_NARROWER = auto()
    MAYBE_WIDER = auto()
    ADDITION = auto()
    """A new property, which no caller uses yet."""
    NOTE = auto()
    """The agent reads something else."""


INCOMPATIBLE = Effect.NARROWER | Effect.WIDER
UNDECIDED = Effect.MAYBE_NARROWER | Effect.MAYBE_WIDER
MAY_LOSE = Effect.NARROWER | Effect.MAYBE_NARROWER
MAY_GAIN = Effect.WIDER | Effect.MAYBE_WIDER


class SchemaChange(NamedTuple):
    effect: Effect
    keyword: str
    what: str
    """The rest of a sentence that starts with the path."""
    values: tuple[str, str] | None = None
    path: str = ""

    @classmethod
    def of_keyword(cls, effect: Effect, keyword: str, old: str, new: str) -> "SchemaChange":
        """A keyword that was added, dropped or given another value. An empty text stands for no value."""
        if not old:
            what = f"now has {keyword} {clip(new, 150)}"
        elif not new:
            what = f"no longer has {keyword} {clip(old, 150)}"
        else:
            what = f"changed its {keyword} from {clip(old, 150)} to {clip(new, 150)}"
        return cls(effect, keyword, what, (old, new))

    def below(self, step: str) -> "SchemaChange":
        """The same change as its parent sees it. A step is like `.name` or `[]`."""
        return self._replace(path=step + self.path)


def effect_of(*, loses: bool, gains: bool) -> Effect:
    return (Effect.NARROWER if loses else Effect(0)) | (Effect.WIDER if gains else Effect(0))
