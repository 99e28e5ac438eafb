"""Building blocks for sites whose tools are called."""

import json

from tests.support.kit import script, tool


def tools(**bodies):
    """A script that registers a read-only tool with no parameters for each function body."""
    return "".join(offer_running(tool(name, properties={}, required=()), body) for name, body in bodies.items())


def offer_running(definition, body):
    return script(
        f"document.modelContext?.registerTool({{...{json.dumps(definition)},execute:async input=>{{{body}}}}})"
    )


def call_of(report, name, number=1):
    (call,) = [call for call in report.calls if call.tool == name and call.number == number]
    return call


def findings_on(report, name):
    return [finding for finding in report.findings if name in finding.tools and not finding.advice]
