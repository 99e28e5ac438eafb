"""The scripts that we run in pages. Each file is one function expression, named by its path in this package."""

import json
from functools import cache
from importlib.resources import files


@cache
def source(name: str) -> str:
    return (files("auditor.collect") / f"{name}.js").read_text("utf-8")


def called(name: str, argument: object = None) -> str:
    """An expression that calls a script in the page's own world."""
    return f"({source(name)})({json.dumps(argument)})"


@cache
def with_helpers(name: str) -> str:
    return f"function (...args) {{ {source('tab/helpers')}\nreturn ({source(name)}).apply(this, args); }}"


@cache
def axe() -> str:
    return (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
