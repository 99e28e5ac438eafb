"""A tool in a few words."""

from auditor.model.tools import Definition, Tool


def traits(tool: Definition) -> list[str]:
    holds = {
        "read-only": tool.has_hint("readOnly"),
        "consequential": tool.has_hint("consequential"),
        "untrusted content": tool.has_hint("untrustedContent"),
        "debugging": tool.has_hint("debugging"),
        "form": tool.kind == "declarative",
        "submits itself": tool.has_hint("autosubmit"),
        "in a frame": isinstance(tool, Tool) and not tool.in_top_frame,
        "differs on a desktop": isinstance(tool, Tool) and tool.desktop_definition is not None,
    }
    return [trait for trait in holds if holds[trait]]
