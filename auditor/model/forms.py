"""A form that is a tool."""

from auditor.model.base import Data


class FormField(Data):
    name: str
    marked_required: bool


class ToolForm(Data):
    tool: str
    novalidate: bool
    fields: list[FormField]
