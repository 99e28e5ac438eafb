"""A form that is a tool."""

from auditor.model.base import Data


class FormField(Data):
    name: str
    marked_required: bool
    """People are told to fill it in, as by a star in its label."""
    type: str = ""
    autocomplete: str = ""


class ToolForm(Data):
    tool: str
    novalidate: bool
    fields: list[FormField]
